#include "core/feeds/samples.h"

#include <cmath>

#include "core/feeds/model_accuracy.h"
#include "core/tensor/npy.h"
#include "tests/support/models.h"
#include "tests/support/scratch.h"
#include "tests/support/test.h"

namespace onnxscope {

class SamplesTest : public QObject {
  Q_OBJECT

  static NamedData named(const std::string& name, const Dims& dims, const std::vector<float>& values) {
    return {{name, Tensor::of<float>(dims, values)}};
  }

 private slots:
  void readsAFolderInCountingOrderAndNamesWhatDoesNotFit() {
    const ModelPtr model = modelFromText("g (float[2] x) => (float[2] y) { y = Neg(x) }");
    const Scratch folder;
    VERIFY_OK(writeNpz(folder.path("10.npz"), named("x", {3}, {1, 2, 3})));
    VERIFY_OK(writeNpz(folder.path("2.npz"), named("x", {2}, {1, 2})));
    folder.write("11.npz", "damaged");
    folder.write("recording.json", "{}");
    folder.write(".hidden.npz", "");
    const auto samples = Samples::open({folder.path()});
    VERIFY_OK(samples);
    QCOMPARE(samples->size(), 3);
    QCOMPARE(samples->name(0), "2.npz");
    QVERIFY(samples->read(*model, 0).value() == named("x", {2}, {1, 2}));
    VERIFY_FAILS(samples->read(*model, 1), "10.npz does not fit the model: axis 0 of x is 3");
    VERIFY_OK(samples->readUnchecked(*model, 1));
    VERIFY_FAILS(samples->read(*model, 2), "11.npz");
  }

  void refusesAFolderWithoutSamples() {
    const Scratch folder;
    folder.write("notes.txt", "1");
    VERIFY_FAILS(Samples::open({folder.path()}), "holds no samples");
    VERIFY_FAILS(Samples::open({folder.path("missing")}), "does not exist");
  }

  void refusesASetPastTheLimit() {
    const Scratch folder;
    for (int i = 0; i < 1000; ++i) folder.write(fmt::format("{}.npz", i), "");
    std::vector<std::string> paths(100, folder.path());
    paths.push_back(folder.path("0.npz"));
    VERIFY_FAILS(Samples::open(paths), "0.npz takes the set past the limit of 100,000 samples");
  }

  void measuresAccuracyOverSamples() {
    ModelAccuracy accuracy;
    accuracy.add({}, named("logits", {1, 2}, {3, 4}), named("logits", {1, 2}, {3, 4}));
    accuracy.add({}, named("logits", {1, 2}, {3, 4}), named("logits", {1, 2}, {4, 3}));
    QCOMPARE(accuracy.snrDb(), 10 * std::log10(50.0 / 2));
    QCOMPARE(accuracy.cosine(), (1 + 24.0 / 25) / 2);
    QCOMPARE(accuracy.topClassAgreement().value(), 0.5);
    QCOMPARE(accuracy.worstSample(), 1);
    QCOMPARE(accuracy.text(), "14.0 dB, cosine 0.980, the same top class for 50%");
  }

  void theCosineOfATextLeavesOutItsPadding() {
    ModelAccuracy accuracy;
    accuracy.add({{"attention_mask", Tensor::of<int64_t>({1, 2}, {1, 0})}}, named("hidden", {1, 2, 2}, {1, 0, 1, 0}),
                 named("hidden", {1, 2, 2}, {2, 0, 0, 9}));
    QCOMPARE(accuracy.cosine(), 1.0);
    QVERIFY(!accuracy.topClassAgreement());
  }

  void nanAndLostOutputsReachNoQuality() {
    const Quality modest{.cosine = 0.1};
    for (const NamedData& actual : {named("y", {2}, {1, NAN}), named("y", {1}, {1}), NamedData()}) {
      ModelAccuracy accuracy;
      accuracy.add({}, named("y", {2}, {1, 2}), actual);
      QVERIFY(!modest.isReachedBy(accuracy) && accuracy.snrDb() <= 0);
    }
  }
};

REGISTER_TEST(SamplesTest)

}  // namespace onnxscope

#include "samples_test.moc"

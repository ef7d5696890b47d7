#include "core/model/patch.h"

#include <QFileInfo>

#include "core/model/editor.h"
#include "core/model/save.h"
#include "tests/core/model/fixtures.h"

namespace onnxscope {

class PatchTest : public QObject {
  Q_OBJECT

  static ModelPtr network(std::string_view weight = "1, 2", std::string_view last = "[last] y = Neg(b)") {
    return modelFromText(fmt::format(
        "g (float[2] x) => (float[2] y) <float[2] w = {{{}}}> {{ [sum] a = Add(x, w) [soft] b = Softmax(a) {} }}",
        weight, last));
  }

  static ModelPtr withoutSoftmax(const ModelPtr& model) {
    ModelEditor editor(model);
    editor.node(nodeNamed(*model, "last")).inputs = {valueNamed(*model, "a")};
    editor.removeNode(nodeNamed(*model, "soft"));
    editor.value(valueNamed(*model, "w")).name = "bias";
    return editor.finish();
  }

  static ModelPtr withWeight(const ModelPtr& model, Tensor tensor) {
    ModelEditor editor(model);
    editor.value(valueNamed(*model, "w")).weight = Weight::of(std::move(tensor));
    return editor.finish();
  }

  static std::string bytesOf(const Result<ModelPtr>& model) { return serializeModel(*model.value()).value(); }

 private slots:
  void newWeightsComeFromTheNewModel() {
    const ModelPtr old = network();
    const Patch patch = makePatch(*old, *withoutSoftmax(old)).value();
    const ModelPtr retrained = network("3, 4", "[extra] e = Abs(x) [last] y = Neg(b)");
    QCOMPARE(bytesOf(applyPatch(patch, retrained)), bytesOf(withoutSoftmax(retrained)));
  }

  void namesWhatNoLongerFits() {
    const ModelPtr old = network();
    const Patch patch = makePatch(*old, *withoutSoftmax(old)).value();
    VERIFY_FAILS(applyPatch(patch, network("1, 2", "[last] y = Abs(b)")), "changed the node last");
    VERIFY_FAILS(applyPatch(patch, network("1, 2", "[last] y = Neg(b) e = Abs(b)")), "removed b");
    VERIFY_FAILS(applyPatch(patch, network("1, 2", "[last] y = Neg(b) bias = Abs(x)")), "named bias");
    VERIFY_FAILS(applyPatch(patch, modelFromText("g (float[2] x) => (float[2] y) { y = Neg(x) }")), "no longer has");
  }

  void aWeightMadeFromOldOnesDoesNotMeetNewOnes() {
    const ModelPtr old = network();
    const ModelPtr doubled = withWeight(old, Tensor::of<float>({2}, {2, 4}));
    const Patch patch = makePatch(*old, *doubled).value();
    QCOMPARE(bytesOf(applyPatch(patch, network())), bytesOf(doubled));
    VERIFY_FAILS(applyPatch(patch, network("3, 4")), "old values of w");
  }

  void aFoldedConstantDependsOnAllThatItWasComputedFrom() {
    const auto chain = [](int weight) {
      return modelFromText(fmt::format(
          "g (float x) => (float y, float n) <float w = {{{}}}> {{ n = Neg(w) [fold] e = Exp(n) y = Add(x, e) }}",
          weight));
    };
    const ModelPtr old = chain(0);
    ModelEditor editor(old);
    editor.removeNode(nodeNamed(*old, "fold"));
    editor.value(valueNamed(*old, "e")).weight = Weight::of(Tensor::of<float>({}, {1}));
    editor.mainGraph().initializers.push_back(valueNamed(*old, "e"));
    const Patch patch = makePatch(*old, *editor.finish()).value();
    VERIFY_OK(applyPatch(patch, chain(0)));
    VERIFY_FAILS(applyPatch(patch, chain(1)), "old values of w");
  }

  void storesOnlyWhatChanged() {
    const Scratch scratch;
    VERIFY_OK(saveModel(*withWeight(network(), ramp(1 << 18)), scratch.path("m.onnx")));
    const ModelPtr large = loadModel(scratch.path("m.onnx")).value();
    const Patch small = makePatch(*large, *withoutSoftmax(large)).value();
    QVERIFY(small.bytes.size() < 400 && small.weights.empty());

    PatchFolder folder(scratch.path("patch"));
    const ModelPtr replaced = withWeight(large, ramp(1 << 18, 7));
    VERIFY_OK(folder.write(makePatch(*large, *replaced).value()));
    const QString weightFile = scratch.path("patch/weight-1").c_str();
    const QDateTime written = QFileInfo(weightFile).lastModified();
    QTest::qSleep(20);
    VERIFY_OK(folder.write(makePatch(*large, *withoutSoftmax(replaced)).value()));
    QVERIFY(written.isValid() && QFileInfo(weightFile).lastModified() == written);
    QVERIFY(bytesOf(applyPatch(folder.read().value(), large)) == bytesOf(withoutSoftmax(replaced)));

    VERIFY_OK(folder.write(small));
    QVERIFY(!QFile::exists(weightFile));
    scratch.write("patch/patch", scratch.read("patch/patch").replace(20, 1, "?"));
    VERIFY_FAILS(folder.read(), "damaged");
  }

  void aChangedOrEmptyWeightFileIsCalledDamaged() {
    const Scratch scratch;
    const ModelPtr old = network();
    PatchFolder folder(scratch.path("patch"));
    VERIFY_OK(folder.write(makePatch(*old, *withWeight(old, ramp(1 << 18))).value()));
    scratch.write("patch/weight-1", scratch.read("patch/weight-1").replace(5000, 2, "??"));
    VERIFY_FAILS(folder.read(), "damaged");
    scratch.write("patch/weight-1", "");
    VERIFY_FAILS(folder.read(), "damaged");
  }

  void aModelLoadedApartGetsTheIdsOfItsNamesakes() {
    const ModelPtr base = network();
    const ModelPtr apart = network("1, 2", "[extra] e = Abs(b) [last] y = Neg(e)");
    const ModelPtr renumbered = withIdsOf(*base, *apart);
    QCOMPARE(bytesOf(renumbered), bytesOf(apart));
    QCOMPARE(nodeNamed(*renumbered, "last"), nodeNamed(*base, "last"));
    QVERIFY(!base->contains(nodeNamed(*renumbered, "extra")));
    QCOMPARE(weightOf(renumbered), weightOf(base));
  }
};

REGISTER_TEST(PatchTest)

}  // namespace onnxscope

#include "patch_test.moc"

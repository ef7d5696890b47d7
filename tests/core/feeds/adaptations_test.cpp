#include "core/feeds/adaptations.h"

#include "core/feeds/decoding/cache_pairs.h"
#include "tests/support/models.h"
#include "tests/support/test.h"

using namespace onnxscope;

namespace {

ModelPtr takingOne(const std::string& type) {
  return modelFromText("g (" + type + " x) => (float[] y) { y = Identity(x) }");
}

QStringList offers(const std::string& type, const Dims& dims, ElementType element = ElementType::Float32) {
  const ModelPtr model = takingOne(type);
  const Tensor fed = *Tensor::zeros(element, dims);
  QStringList titles;
  for (const Adaptation& offer : adaptationsFor(*model, model->feedInputs()[0], fed)) {
    titles
        << (offer.title + ": " + offer.python + misfitText(*model, model->feedInputs()[0], *offer.apply(fed))).c_str();
  }
  return titles;
}

bool feedsBack(const std::string& output, const std::string& input, const std::string& outputType = "float[N]") {
  return !decoding::cachePairsOf(
              *modelFromText(fmt::format(R"(g (float[N] "{0}") => ({2} "{1}") {{ "{1}" = Relu("{0}") }})", input,
                                         output, outputType)))
              .empty();
}

}  // namespace

class AdaptationsTest : public QObject {
  Q_OBJECT

 private slots:
  void aMisfitNamesTheInputTheAxisAndBothSides() {
    const ModelPtr model = takingOne("float[N,3]");
    QCOMPARE(misfitText(*model, model->feedInputs()[0], *Tensor::zeros(ElementType::Float64, {2, 4})),
             "x is float64, but the model takes float32; axis 1 of x is 4, but the model takes 3");
  }

  void offersWhatMakesAFeedFit() {
    QCOMPARE(offers("float[N,3]", {2, 3}, ElementType::Float64), {"Cast x to float32: x.astype(np.float32)"});
    QCOMPARE(offers("float[N,3,H,W]", {3, 8, 8}), {"Add the batch axis to x: x[None]"});
    QCOMPARE(offers("float[3,H]", {1, 3, 8}), {"Drop the batch axis of x: x.squeeze(0)"});
    QCOMPARE(offers("float[N,1,8,8]", {5, 8, 8}), {"Add axis 1 to x: x[:, None]"});
    QCOMPARE(offers("float[N,3,H,W]", {8, 9, 3}, ElementType::Float64),
             {"Add the batch axis to x, transpose it from NHWC to NCHW and cast it to float32: x[None].transpose(0, 3, "
              "1, 2).astype(np.float32)"});
  }

  void offersToScaleTheBytesOfAnImageFirst() {
    const ModelPtr model = takingOne("float[1,H,W]");
    const Tensor fed = Tensor::of<uint8_t>({1, 1, 2}, {51, 255});
    const std::vector<Adaptation> found = adaptationsFor(*model, model->feedInputs()[0], fed);
    QVERIFY(found.at(0).apply(fed) == Tensor::of<float>({1, 1, 2}, {0.2F, 1}));
    QVERIFY(found.at(1).apply(fed) == Tensor::of<float>({1, 1, 2}, {51, 255}));
  }

  void offersNothingThatDoesNotHelp() {
    QCOMPARE(offers("float[N,3]", {2, 3}), {});
    QCOMPARE(offers("float[N,3]", {2, 4}, ElementType::Float64), {});
  }

  void aTransposeMovesTheValues() {
    const ModelPtr model = takingOne("int64[N,3]");
    const Tensor fed = Tensor::of<int64_t>({3, 2}, {1, 2, 3, 4, 5, 6});
    QVERIFY(adaptationsFor(*model, model->feedInputs()[0], fed).at(0).apply(fed) ==
            Tensor::of<int64_t>({2, 3}, {1, 3, 5, 2, 4, 6}));
  }

  void pairsOutputsWithInputsInTheUsualSpellings() {
    for (const auto& [output, input] : {std::pair("present.0.key", "past_key_values.0.key"),
                                        {"present_key_self_11", "past_key_self_11"},
                                        {"present_3", "past_3"},
                                        {"present", "past"},
                                        {"hn", "h0"},
                                        {"c_n", "c_0"},
                                        {"stateN", "state"},
                                        {"state_out", "state_in"},
                                        {"r1o", "r1i"},
                                        {"new_cached_key_0", "cached_key_0"},
                                        {"cache_next", "cache"}}) {
      QVERIFY2(feedsBack(output, input), output);
    }
    QVERIFY(!feedsBack("present.1.key", "past_key_values.0.key"));
    QVERIFY(!feedsBack("present.0.value", "past_key_values.0.key"));
    QVERIFY(!feedsBack("output_0", "input_0"));
    QVERIFY(!feedsBack("present", "past", "float[N,2]"));
    QVERIFY(!feedsBack("present", "past", "int64[N]"));
  }

  void pairsAnUnnamedOutputWithTheInputThatItExtends() {
    const ModelPtr model = modelFromText(
        "g (float[1] x, float[P] k) => (float[1] y, float[T] z) { y = Relu(x) z = Concat<axis = 0>(k, y) }");
    const std::vector<decoding::CachePair> pairs = decoding::cachePairsOf(*model);
    QVERIFY(pairs.size() == 1 && pairs[0].output == valueNamed(*model, "z") &&
            pairs[0].input == valueNamed(*model, "k"));
  }
};

REGISTER_TEST(AdaptationsTest)
#include "adaptations_test.moc"

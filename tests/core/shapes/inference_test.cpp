#include "core/shapes/requirement_text.h"
#include "core/shapes/stored.h"
#include "tests/core/shapes/inferred.h"
#include "tests/support/test.h"

using namespace onnxscope;

namespace {

constexpr const char* positions =
    R"(g (float[batch,length,4] x, float[1,16,4] table) => (y) <int64[1] zero = {0}, int64[1] one = {1}> {
  n = Shape<start=1, end=2>(x)
  taken = Slice(table, zero, n, one)
  [combine] y = Add(x, taken)
})";

constexpr const char* bakedBatch = R"(g (float[batch,6] x) => (y) <int64[1] rows = {1}, int64[2] rest = {2, 3}> {
  target = Concat<axis=0>(rows, rest)
  [fold] r = Reshape(x, target)
  y = Relu(r)
})";

constexpr const char* customOperator = R"(<ir_version: 10, opset_import: ["": 20, "my": 1]>
g (float[batch,4] x) => (y, w) <float[batch,"2*batch",boxes] u, float[9,9] stale> {
  stale = Relu(x)
  [mystery] u, v = my.Op(stale)
  y = Transpose(u)
  w = Cast<to=7>(v)
})";

}  // namespace

class InferenceTest : public QObject {
  Q_OBJECT

 private slots:
  void requirementsSimplifyTheEdgesBeforeThem() {
    const Inferred inferred(positions);
    QCOMPARE(inferred.sentences(), {"length must be at most 16"});
    QCOMPARE(inferred.shapes->requirements()[0].node, nodeNamed(*inferred.model, "combine"));
    QCOMPARE(inferred.shape("taken"), "[1, length, 4]");
  }

  void aPinnedSymbolStaysInSight() {
    const Inferred inferred(bakedBatch);
    QCOMPARE(inferred.sentences(), {"batch must be 1"});
    QCOMPARE(inferred.shape("x"), "[batch, 6]");
    QCOMPARE(inferred.shape("y"), "[1, 2, 3]");
    QCOMPARE(inferred.text(inferred.shapes->requirements()[0].operands), "x:0 x:1 target[0] target[1] target[2]");
  }

  void trailsLeadToTheElementThatBakedASize() {
    const Inferred inferred(bakedBatch);
    QCOMPARE(inferred.text(inferred.shapes->trail({inferred.id("y"), 0})), "y:0 r:0 target[0] rows[0]");
    QCOMPARE(inferred.text(inferred.shapes->sources({inferred.id("y"), 2})), "rest[1]");
    const Inferred sliced(positions);
    QVERIFY(sliced.text(sliced.shapes->sources({sliced.id("taken"), 1})).contains("x:1"));
  }

  void oneFaultIsOneConflict() {
    const ModelPtr model = modelFromText(bakedBatch);
    const Inferred inferred(model, {.inputs = {{valueNamed(*model, "x"), {{3, 6}}}}});
    QCOMPARE(inferred.shapes->conflicts().size(), 1U);
    const Conflict& conflict = inferred.shapes->conflicts()[0];
    QVERIFY(conflict.certain && conflict.demand == Demand::ElementCount);
    QCOMPARE(conflict.message.c_str(), "cannot reshape [3, 6] to [1, 2, 3]: 18 elements do not fit a shape of 6");
    QCOMPARE(inferred.shape("y"), "?");
    QCOMPARE(inferred.of("y").element, ElementType::Float32);
    QVERIFY(inferred.why("y").startsWith("fold (Reshape) fails"));
  }

  void aSqueezedBatchShowsAtTheAxisThatIsGone() {
    const char* text = "g (float[n,1,3] x) => (y) { s = Squeeze(x) y = Softmax<axis=1>(s) }";
    QVERIFY(Inferred(text, {.sizes = {{"n", 2}}}).shapes->conflicts().empty());
    QCOMPARE(Inferred(text, {.sizes = {{"n", 1}}}).shapes->conflicts()[0].message.c_str(),
             "there is no axis 1 at rank 1");
  }

  void fedIndicesAreChecked() {
    const ModelPtr model = modelFromText("g (int64[n] ids, float[50,4] table) => (y) { y = Gather(table, ids) }");
    const auto conflictsWith = [&](int64_t last) {
      std::vector<int64_t> ids(2000);
      ids.back() = last;
      return Inferred(model, {.inputs = {{valueNamed(*model, "ids"), {{2000}, Tensor::of<int64_t>({2000}, ids)}}}})
          .shapes->conflicts()
          .size();
    };
    QCOMPARE(conflictsWith(49) + conflictsWith(-50), 0U);
    QCOMPARE(conflictsWith(50) + conflictsWith(-51), 2U);
  }

  void theExportersIdiomsResolve() {
    const Inferred inferred(
        R"(g (float[b,h] x, float[1,1] m) => (y, z, w) <int64[1] keep = {-1}, float half = {0.5}, float k = {1.3}> {
      s = Shape(x)
      t = Concat<axis=0>(s, keep)
      rank = Shape(t)
      ones = ConstantOfShape<value = int64[1] {1}>(rank)
      minus = Mul(ones, keep)
      isKept = Equal(t, minus)
      target = Where(isKept, ones, t)
      y = Expand(m, target)
      f = Cast<to=1>(s)
      scaled = Mul(f, half)
      up = Ceil(scaled)
      sizes = Cast<to=7>(up)
      z = ConstantOfShape(sizes)
      unsure = Mul(f, k)
      rounded = Cast<to=7>(unsure)
      w = ConstantOfShape(rounded)
      row = ConstantOfShape<value = float[1] {1}>(s)
      range = NonZero(row)
    })");
    QCOMPARE(inferred.shape("y"), "[b, h, 1]");
    QCOMPARE(inferred.shape("z"), "[(b + 1) // 2, (h + 1) // 2]");
    QCOMPARE(inferred.shape("range"), "[2, b * h]");
    // In float32, 90 * 1.3 falls short of 117.
    QCOMPARE(inferred.shape("w"), "[constantofshape_size, constantofshape_size_2]");
  }

  void aSizeFromDataIsABoundedSymbol() {
    const Inferred inferred("g (float[n,3] x) => (y) { [find] i = NonZero(x) y = Transpose(i) }");
    QCOMPARE(inferred.shape("y"), "[nonzero_size, 2]");
    const Symbol& symbol = inferred.shapes->symbols().back();
    QCOMPARE(symbol.dataNode, nodeNamed(*inferred.model, "find"));
    QCOMPARE(symbol.atMost.text().c_str(), "n * 3");
  }

  void oddNamesGetIdentifiers() {
    const Inferred inferred(
        R"(g (float["batch size",batch_size,None,None,?,"past + 1",min] x) => (y) { y = Relu(x) })");
    QCOMPARE(inferred.shape("y"), "[batch_size_2, batch_size, x_2, x_3, x_4, past_plus_1, size_min]");
    QCOMPARE(inferred.shapes->findSymbol("batch size")->identifier.c_str(), "batch_size_2");
    QVERIFY(inferred.shapes->findSymbol("x_3")->isPlaceholder);
    QVERIFY(!claimOf({.name = "None"}, *inferred.shapes).isKnown());
  }

  void freshSymbolsShowWhichNamesAreNeeded() {
    const char* text = "g (float[n,n] a, float[n,4] b) => (y) { y = MatMul(a, b) }";
    QVERIFY(Inferred(text).sentences().empty());
    const Inferred fresh(text, {InferenceOptions::Symbols::FreshPerDynamicAxis});
    QCOMPARE(fresh.sentences(), {"a_1 must equal b_0"});
    QCOMPARE(fresh.shape("y"), "[a_0, 4]");
    QCOMPARE(Inferred(text, {InferenceOptions::Symbols::FreshPerAxis}).shape("y"), "[a_0, b_1]");
  }

  void storedShapesCountOnlyAfterAnUnknownOperator() {
    const Inferred inferred(customOperator);
    QCOMPARE(inferred.shape("stale"), "[batch, 4]");
    QCOMPARE(inferred.shape("y"), "[boxes, batch * 2, batch]");
    QVERIFY(inferred.of("y").declared && !inferred.of("stale").declared);
    QCOMPARE(inferred.of("w").element, ElementType::Int64);
    QVERIFY(inferred.why("w").startsWith("mystery (Op) is an unknown operator"));
    QCOMPARE(Inferred(customOperator, {.sizes = {{"batch", 3}}}).shape("y"), "[boxes, 6, 3]");
  }

  void storedNamesRoundTrip() {
    const Inferred inferred(R"(g (float["my batch",past,?] x) => (y) { y = Concat<axis=1>(x, x) })");
    const DeclaredType stored = toDeclared(inferred.of("y"), *inferred.shapes);
    QCOMPARE(declaredTypeText(stored).c_str(), "float32 [my batch, past * 2, x_2]");
    for (int axis = 0; axis < 3; ++axis) {
      QCOMPARE(claimOf(stored.shape->at(axis), *inferred.shapes), inferred.of("y").shape->at(axis).expr);
    }
    QVERIFY(!claimOf({.name = "unk__7"}, *inferred.shapes).isKnown());
  }

  void whatIsUnknownSaysWhy() {
    const Inferred inferred(R"(g (float[] x, float[n,1] v) => (a, b, c, d) {
      a = Relu(x)
      [squeeze] b = Squeeze(v)
      c = Add(v, missing)
      [first] d = Relu(e)
      e = Relu(d)
    })");
    QCOMPARE(inferred.why("a"), "input \"x\" declares no rank");
    QCOMPARE(inferred.why("b"), "squeeze (Squeeze) names no axes, so its rank depends on whether n is 1");
    QCOMPARE(inferred.why("c"), "nothing defines \"missing\"");
    QCOMPARE(inferred.why("e"), "first (Relu) reads a value before anything makes it");
    QCOMPARE(inferred.why("v"), "");
  }

  void aRewriteIsTriedWithoutAnEdit() {
    const auto freeBatch = [](Node& node, std::vector<ValueShape>& inputs) {
      if (node.is("Reshape")) inputs[1].elements->at(0) = inputs[0].shape->at(0);
    };
    const Inferred inferred(bakedBatch, {.rewrite = freeBatch});
    QVERIFY(inferred.sentences().empty());
    QCOMPARE(inferred.shape("y"), "[batch, 2, 3]");
  }

  void aRequirementCallsANamelessAxisByItsPlace() {
    const auto sentence = [](std::string_view text) {
      const Inferred inferred(text);
      return requirementSentence(*inferred.model, *inferred.shapes, inferred.shapes->requirements()[0].condition);
    };
    QCOMPARE(sentence(R"(g (float[1, a] x, float[1, b] z, float[1, ?] mask) => (y) {
      all = Concat<axis = 1>(x, z)  y = Concat<axis = 0>(all, mask) })"),
             "axis 1 of mask must equal a + b");
    QCOMPARE(sentence("g (float[?, ?] x) => (y) <int64[1] s = {6}> { y = Reshape(x, s) }"),
             "x.shape[0] * x.shape[1] must be 6");
  }

  void theExamplesStateTheirRequirements() {
    QVERIFY(
        Inferred(exampleModel("position-table")).sentences().contains("(height // 16) * (width // 16) must be 504"));
    const Inferred cache(exampleModel("cache-mask"));
    QCOMPARE(cache.sentences()[0], "past_sequence_length must be 0, or sequence_length must be 1");
    QCOMPARE(cache.shapes->requirements()[0].node, nodeNamed(*cache.model, "/model/Expand"));
    QVERIFY(cache.shapes->aliases().empty());
  }

  void itCanBeCancelled() {
    const auto shapes = inferShapes(*modelFromText(positions), {}, {.isCancelled = [] { return true; }});
    QVERIFY(!shapes && shapes.error().cancelled);
  }
};

REGISTER_TEST(InferenceTest)
#include "inference_test.moc"

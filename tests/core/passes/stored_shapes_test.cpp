#include "core/passes/stored_shapes.h"

#include "core/model/onnx_library.h"
#include "core/passes/axes.h"
#include "core/passes/by_hand/insertion.h"
#include "core/passes/by_hand/values.h"
#include "core/passes/changes.h"
#include "tests/support/models.h"
#include "tests/support/test.h"

namespace onnxscope {
namespace {

const std::string withCustomDomain = R"(<ir_version: 10, opset_import: ["": 20, "my": 1]>)";

QString stored(const Result<ModelPtr>& model, std::string_view name) {
  if (!model) return QString::fromStdString(model.error().message);
  const DeclaredType& type = (*model)->value(valueNamed(**model, name)).declared;
  return type.kind == ValueKind::Unknown ? "nothing" : QString::fromStdString(declaredTypeText(type));
}

Result<ModelPtr> withAxis(const ModelPtr& model, std::string_view input, int axis, std::string_view to) {
  return changeAxes({{valueNamed(*model, input), axis, parseAxis(to).value()}}).apply(model);
}

}  // namespace

class StoredShapesTest : public QObject {
  Q_OBJECT

 private slots:
  void readsNamesAndSizes() {
    QCOMPARE(parseAxis(" 32 ")->size, 32);
    QCOMPARE(parseAxis("3d batch")->name, "3d batch");
    QVERIFY(parseAxis("?") == DeclaredDim{});
    VERIFY_FAILS(parseAxis("-1"), "give it a name");
    VERIFY_FAILS(parseAxis("99999999999999999999"), "too large");
    VERIFY_FAILS(parseAxis(" "), "needs a name or a size");
  }

  void refusesAxesThatAreNotThere() {
    const ModelPtr model = modelFromText("g (float[n, 3] x) => (float[n, 3] y) { y = Relu(x) }");
    QCOMPARE(stored(withAxis(model, "x", -1, "c"), "y"), "float32 [n, c]");
    VERIFY_FAILS(withAxis(model, "x", 2, "c"), "has no axis 2");
    VERIFY_FAILS(withAxis(model, "x", -3, "c"), "has no axis -3");
    VERIFY_FAILS(withAxis(model, "y", 0, "c"), "axes of an input");
    VERIFY_FAILS(changeSymbol("m", {.size = 1}).apply(model), "the model has n");
  }

  void eachAxisFollowsItsSideOfASplitSymbol() {
    const auto split = withAxis(modelFromText(R"(
      g (float[n, 4] a, float[n, 4] b) => (float[n, n] y) <float[n, 4] r, float[4, n] t> {
        r = Relu(a)  t = Transpose(b)  y = MatMul(r, t) })"),
                                "b", 0, "m");
    QCOMPARE(stored(split, "r"), "float32 [n, 4]");
    QCOMPARE(stored(split, "t"), "float32 [4, m]");
    QCOMPARE(stored(split, "y"), "float32 [n, m]");
  }

  void keepsLabelsWhileTheyAreTrue() {
    const ModelPtr model = modelFromText(R"(
      g (float[n] a, float[n] b) => (float[twice] y) <float[unk0] p, float[unk0] q> {
        p = Relu(a)  q = Relu(b)  y = Concat<axis = 0>(p, q) })");
    const auto renamed = changeSymbol("n", {.name = "k"}).apply(model);
    QCOMPARE(stored(renamed, "q"), "float32 [unk0]");
    const auto split = withAxis(model, "b", 0, "m");
    QCOMPARE(stored(split, "p"), "float32 [n]");
    QCOMPARE(stored(split, "q"), "float32 [m]");
    QCOMPARE(stored(split, "y"), "float32 [twice]");
    QCOMPARE(stored(changeSymbol("n", {.size = 3}).apply(model), "y"), "float32 [6]");
    QCOMPARE(stored(withAxis(model, "a", 0, "twice"), "y"), "float32 [n + twice]");
  }

  void rewritesExpressionsOverARenamedSymbol() {
    const ModelPtr model = modelFromText(R"(
      g (float[past] a, float[1] b) => (float["past + 1"] y) { y = Concat<axis = 0>(a, b) })");
    QCOMPARE(stored(withAxis(model, "a", 0, "seen"), "y"), "float32 [seen + 1]");
  }

  void followsIntoSubgraphs() {
    const auto freed = withAxis(modelFromText(R"(
      g (float[1, 4] x, bool c) => (float[1, 4] y) {
        y = If<then_branch = t () => (float[1, 4] p) <float[1, 4] inner> { inner = Relu(x)  p = Neg(inner) },
               else_branch = e () => (float[1, 4] q) { q = Abs(x) }>(c) })"),
                                "x", 0, "batch");
    for (const char* name : {"inner", "p", "q", "y"}) QCOMPARE(stored(freed, name), "float32 [batch, 4]");
    QVERIFY(checkerFindings(**freed).empty());
  }

  void anUnknownOperatorDoesNotConfirmItsOwnShape() {
    const ModelPtr model = modelFromText(withCustomDomain + R"(
      g (float[n, 8] x, float[2] other) => (float[n, 8] y, float[2] z) <float[n, 8] h, float[2] k> {
        h = my.Op(x)  y = Relu(h)  k = my.Op(other)  z = Relu(k) })");
    QCOMPARE(stored(withAxis(model, "x", 0, "batch"), "h"), "float32 [batch, 8]");
    QCOMPARE(stored(withAxis(model, "x", 0, "5"), "y"), "float32 [5, 8]");
    const auto freed = withAxis(model, "x", 1, "width");
    QCOMPARE(stored(freed, "h"), "float32 [?, ?]");
    QCOMPARE(stored(freed, "y"), "float32 [?, ?]");
    QCOMPARE(stored(freed, "k"), "float32 [2]");
  }

  void doubtStopsWhereAShapeIsAsItWas() {
    const ModelPtr model = modelFromText(withCustomDomain + R"(
      g (float[n, 8] x) => (float[n, 8] y) <float[n, 8] h> { [act] a = LeakyRelu(x)  h = my.Op(a)  y = Relu(h) })");
    const auto steeper = setAttributes(nodeNamed(*model, "act"), {Attribute::ofFloat("alpha", 0.5)}).apply(model);
    QCOMPARE(stored(steeper, "h"), "float32 [n, 8]");
    const auto cast = insertCast(valueNamed(*model, "a"), {}, ElementType::Float16).apply(model);
    QCOMPARE(stored(cast, "h"), "nothing");
    QCOMPARE(stored(cast, "y"), "float32 [?, ?]");
  }

  void refreshesWhatWasStaleInTheFile() {
    const auto refreshed = refreshStoredShapes().apply(modelFromText(withCustomDomain + R"(
      g (float[1, w] x) => (float[1, 8] y) <float[1, 8] a, float[1, 8] h> { a = Relu(x)  h = my.Op(a)  y = Relu(h) })"));
    QCOMPARE(stored(refreshed, "a"), "float32 [1, w]");
    QCOMPARE(stored(refreshed, "h"), "float32 [?, ?]");
  }

  void anUnrelatedEditDoesNotHideABrokenPromise() {
    const ModelPtr model = modelFromText(R"(
      g (float[batch, 4] x, float[k] other) => (float[batch, features] y, float[k] z) <int64[2] s = {1, -1}> {
        y = Reshape(x, s)  z = Relu(other) })");
    QCOMPARE(stored(withAxis(model, "other", 0, "j"), "y"), "float32 [batch, features]");
  }

  void leavesATrueModelAlone() {
    for (const char* example : {"shared-symbol", "position-table", "optimizer-merge"}) {
      const ModelPtr model = exampleModel(example);
      QVERIFY2(describeChanges(*model, *withRefreshedShapes(model, model).value()).empty(), example);
    }
  }

  void storesEveryShapeInAFormThatTheCheckerTakes() {
    const auto full = storeInferredShapes().apply(modelFromText(R"(
      g (float[n, 4] x) => (int64[2, found] y) { a = Concat<axis = 0>(x, x)  b = NonZero(a)  y = Neg(b) })"));
    QCOMPARE(stored(full, "a"), "float32 [n * 2, 4]");
    QVERIFY(stored(full, "b").startsWith("int64 [2, "));
    QCOMPARE(stored(full, "y"), "int64 [2, found]");
    QVERIFY(checkerFindings(**full).empty());
    QVERIFY(checkerFindings(*storeInferredShapes().apply(exampleModel("cache-mask")).value()).empty());
  }
};

REGISTER_TEST(StoredShapesTest)

}  // namespace onnxscope

#include "stored_shapes_test.moc"

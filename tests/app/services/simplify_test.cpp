#include "app/services/simplify.h"

#include <numeric>

#include "app/services/proof/equivalence.h"
#include "core/model/editor.h"
#include "core/model/lineage.h"
#include "core/model/load.h"
#include "core/model/onnx_library.h"
#include "core/model/save.h"
#include "core/model/weight_data.h"
#include "core/tensor/transpose.h"
#include "tests/support/formula.h"
#include "tests/support/models.h"
#include "tests/support/scratch.h"
#include "tests/support/test.h"

namespace onnxscope {

// Each case is a graph in the text format and the formula that it simplifies to. ONNX Runtime then runs both.
class SimplifyTest : public QObject {
  Q_OBJECT

  Worker worker_;

  static void addCase(const char* name, std::string_view inputs, std::string_view body, const char* formula,
                      int opset = 20) {
    const std::string text = fmt::format(
        R"(<ir_version: 10, opset_import: ["": {}]> g ({}) => (float[] y)
           <int64 i0 = {{0}}, int64 i1 = {{1}}, int64[1] l0 = {{0}}, int64[1] l1 = {{1}}, int64[1] l2 = {{2}},
            int64[1] l4 = {{4}}, int64[1] last = {{-1}}, float f0 = {{0}}, float f1 = {{1}}, float f2 = {{2}},
            float half = {{0.5}}, float root2 = {{1.4142135}}, float eps = {{0.00001}}, float[2] pair = {{3, 4}},
            float[2,2] matrix = {{1, 2, 3, 4}}, float[2,1,1,1] kernel = {{2, 3}}> {{ {} }})",
        opset, inputs, body);
    QTest::newRow(name) << QString::fromStdString(text) << formula;
  }

  static ModelPtr simplified(std::string_view text) { return simplifyModel(modelFromText(text)).value().model; }

 private slots:
  void rewrites_data() {
    QTest::addColumn<QString>("model");
    QTest::addColumn<QString>("formula");
    const char* list = "float[n] x";
    addCase("constants", list, "a = Add(f1, f2)  b = Mul(a, f2)  y = Add(x, b)", "Add(x,6)");
    addCase("no-ops", list, "a = Identity(x)  b = Cast<to = 1>(a)  c = Mul(f1, b)  d = Dropout(c)  y = Relu(d)",
            "Relu(x)");
    addCase("an output that is an input", list, "a = Identity(x)  y = Add(a, f0)", "Identity(x)");
    addCase("0 - x is no no-op", list, "y = Sub(f0, x)", "Sub(0,x)");
    addCase("ones that enlarge", "float x", "o = Constant<value = float[2] {1, 1}>()  y = Mul(x, o)", "Mul(x,[1,1])");
    addCase("a reversal", list, "s = Constant<value_ints = [-9223372036854775807]>()  y = Slice(x, last, s, l0, last)",
            "Slice(x,[-1],[-9223372036854775807],[0],[-1])");
    addCase("duplicates", list, "a = Add(x, f2)  b = Add(f2, x)  y = Sub(a, b)", "Sub(Add(x,2),Add(x,2))");
    addCase("a widening Cast", "float16[n] x", "a = Cast<to = 11>(x)  y = Cast<to = 1>(a)", "Cast<1>(x)");
    addCase("a rounding Cast", list, "a = Cast<to = 10>(x)  y = Cast<to = 1>(a)", "Cast<1>(Cast<10>(x))");
    addCase("a large constant", "float[n,1,1] x",
            "s = Constant<value_ints = [512, 512]>()  c = ConstantOfShape<value = float[1] {2}>(s)  y = Add(x, c)",
            "Add(x,ConstantOfShape([512,512]))");

    const char* cube = "float[b,s,8] x";
    const std::string sizes = "d = Shape(x)  b = Gather(d, l0)  s = Gather(d, l1)  ";
    addCase("Transposes", cube, "a = Transpose<perm = [1, 0, 2]>(x)  y = Transpose<perm = [0, 2, 1]>(a)",
            "Transpose<1,2,0>(x)");
    addCase("copied axes", cube, sizes + "t = Concat<axis = 0>(b, s, l2, l4)  y = Reshape(x, t)",
            "Reshape(x,[0,0,2,4])");
    addCase("merged axes", cube, sizes + "m = Mul(b, s)  t = Concat<axis = 0>(m, l2, l4)  y = Reshape(x, t)",
            "Reshape(x,[-1,2,4])");
    addCase("no -1 beside an axis that may be empty", "float[b,2,s] x",
            "d = Shape(x)  b = Gather(d, l0)  s = Gather(d, l2)  m = Mul(s, l2)  t = Concat<axis = 0>(b, m)  "
            "y = Reshape<allowzero = 1>(x, t)",
            "Reshape<1>(x,Concat<0>(Gather(Shape(x),[0]),Mul(Gather(Shape(x),[2]),[2])))");
    addCase("views", cube, "a = Unsqueeze(x, l0)  c = Unsqueeze(a, last)  y = Squeeze(c, l0)", "Unsqueeze(x,[3])");
    addCase("views around elementwise operators", cube,
            "d = Shape(x)  t = Constant<value_ints = [-1, 8]>()  a = Reshape(x, t)  e = Erf(a)  m = Mul(a, e)  "
            "y = Reshape<allowzero = 1>(m, d)",
            "Mul(x,Erf(x))");
    addCase("Transposes around a bias", "float[n,2,3] x",
            "a = Transpose<perm = [0, 2, 1]>(x)  c = Add(a, pair)  y = Transpose<perm = [0, 2, 1]>(c)", "Add(x,[3,4])");
    addCase("sizes from the inputs", cube,
            "r = Relu(x)  d = Shape(r)  s = Gather(d, i1)  u = Unsqueeze(s, l0)  c = Cast<to = 7>(u)  "
            "y = ConstantOfShape<value = float[1] {2}>(c)",
            "ConstantOfShape(Gather(Shape(x),[1]))");
    addCase("an Expand", "float[b,1,s] x",
            "d = Shape(x)  b = Gather(d, l0)  s = Gather(d, l2)  t = Concat<axis = 0>(b, l4, s)  y = Expand(x, t)",
            "Expand(x,[1,4,1])");
    addCase("an If that the shapes decide", cube,
            "d = Shape(x)  w = Gather(d, l2)  c = Greater(w, l4)  y = If(c) <"
            "then_branch = t () => (float[] r) { a = Relu(x)  r = Neg(a) },"
            "else_branch = e () => (float[] r) { r = Abs(x) }>",
            "Neg(Relu(x))");
    addCase("one name for two lengths", "float[n] x, float[n] z",
            "r = Relu(z)  d = Shape(r)  c = ConstantOfShape<value = float[1] {2}>(d)  y = Concat<axis = 0>(x, c)",
            "Concat<0>(x,ConstantOfShape(Shape(z)))");

    const char* gelu = "a = Div(x, root2)  e = Erf(a)  p = Add(e, f1)  m = Mul(x, p)  y = Mul(m, half)";
    addCase("GELU", list, gelu, "Gelu(x)");
    addCase("GELU at an old opset", list, gelu, "Mul(Mul(x,Add(Erf(Div(x,1.4142135)),1)),0.5)", 17);
    addCase("GELU with tanh", list,
            "k = Constant<value_float = 0.044715>()  q = Constant<value_float = 0.7978846>()  s = Mul(x, x)  "
            "c = Mul(s, x)  a = Mul(c, k)  b = Add(x, a)  d = Mul(q, b)  t = Tanh(d)  p = Add(t, f1)  "
            "h = Mul(x, half)  y = Mul(h, p)",
            "Gelu(x)");
    addCase("HardSwish", list, "s = HardSigmoid<alpha = 0.16666667>(x)  y = Mul(x, s)", "HardSwish(x)");
    addCase("no HardSwish", list, "s = HardSigmoid(x)  y = Mul(x, s)", "Mul(x,HardSigmoid(x))");
    addCase("Mish", list, "s = Softplus(x)  t = Tanh(s)  y = Mul(x, t)", "Mish(x)");
    addCase("LayerNormalization", "float[n,2] x",
            "m = ReduceMean(x, last)  d = Sub(x, m)  p = Pow(d, f2)  v = ReduceMean(p, last)  e = Add(v, f1)  "
            "s = Sqrt(e)  q = Div(d, s)  g = Mul(q, pair)  y = Add(g, pair)",
            "LayerNormalization<-1>(x,[3,4],[3,4])");
    addCase("RMSNormalization", "float[n,2] x",
            "p = Pow(x, f2)  v = ReduceMean(p, last)  e = Add(v, eps)  s = Sqrt(e)  r = Div(f1, s)  q = Mul(x, r)  "
            "y = Mul(pair, q)",
            "RMSNormalization<-1>(x,[3,4])", 23);
    addCase("a reciprocal", "float[n] x, float[n] z", "r = Div(f1, z)  y = Mul(r, x)", "Div(x,z)");
    addCase("two scales", "float[n,2] x, float[2,m] z", "a = Mul(x, f2)  b = Mul(f2, z)  y = MatMul(a, b)",
            "MatMul(Mul(x,4),z)");
    addCase("Gemm", "float[2,n] x", "t = Transpose(x)  m = MatMul(t, matrix)  y = Add(m, pair)",
            "Gemm<1>(x,[1,2,3,4],[3,4])");

    const char* image = "float[n,1,h,w] x";
    addCase("BatchNormalization", image,
            "c = Conv(x, kernel)  v = Constant<value_floats = [4.0, 4.0]>()  "
            "y = BatchNormalization<epsilon = 0.0>(c, pair, pair, v, v)",
            "Conv(x,[3,6],[-3,-4])");
    addCase("a bias along the width", "float[n,1,h,2] x", "c = Conv(x, kernel)  y = Add(c, pair)",
            "Add(Conv(x,[2,3]),[3,4])");
    addCase("a scale", image, "c = Conv(x, kernel, pair)  y = Mul(c, f2)", "Conv(x,[4,6],[6,8])");
    const std::string pads = "p = Constant<value_ints = [0, 0, 1, 2, 0, 0, 3, 4]>()  ";
    addCase("a Pad", image, pads + "a = Pad(x, p)  y = Conv(a, kernel)", "Conv<1,2,3,4>(x,[2,3])");
    addCase("a Pad with ones", image, pads + "a = Pad(x, p, f1)  y = Conv(a, kernel)",
            "Conv(Pad(x,[0,0,1,2,0,0,3,4],1),[2,3])");
  }

  void rewrites() {
    QFETCH(QString, model);
    const Result<ProvenSimplification> result = simplifyAndProve(worker_, modelFromText(model.toStdString()), {}, {});
    VERIFY_OK(result);
    QTEST(QString::fromStdString(formulaOf(*result->simplification.model)), "formula");
    QVERIFY2(result->proof.holds(), result->proof.summary().c_str());
    QCOMPARE(result->proof.steps.back().outcome, ProofStep::Outcome::Passed);
    QVERIFY(simplifyModel(result->simplification.model)->steps.empty());
  }

  void keepsWhatIsRandomOrHasADefault() {
    QCOMPARE(formulaOf(*simplified("g (float k = {1}) => (float[2] y) { a = RandomNormal<shape = [2]>()  "
                                   "b = RandomNormal<shape = [2]>()  c = Sub(a, b)  y = Mul(c, k) }")),
             "Mul(Sub(RandomNormal<2>(),RandomNormal<2>()),k)");
    QCOMPARE(simplified("g () => (float[2] y) { a = RandomNormal<shape = [2]>()  b = RandomNormal<shape = [2]>()  "
                        "y = Sub(a, b) }")
                 ->allNodes()
                 .size(),
             3);
  }

  void keepsNamesAndSaysWhatItDid() {
    const ModelPtr model = modelFromText(R"(<ir_version: 10, opset_import: ["": 17], metadata_props: ["key": "value"]>
        g (float[n,1,h,w] x, float unused) => (float[n,2,h,w] y) <float[2,1,1,1] k = {2, 3}, float two = {2}> {
          ["/block/conv/Conv"] c = Conv(x, k)  ["/block/Mul"] m = Mul(c, two)  dead = Neg(m)
          s = Softplus(m)  t = Tanh(s)  y = Mul(m, t) })");
    const Simplification result = simplifyModel(model).value();
    const Model& simple = *result.model;
    QCOMPARE(simple.mainGraph().inputs, model->mainGraph().inputs);
    QCOMPARE(simple.mainGraph().outputs, model->mainGraph().outputs);
    QCOMPARE(simple.header().metadata, model->header().metadata);
    const NodeId conv = simple.producer(valueNamed(simple, "m"));
    QCOMPARE(simple.node(conv).name, "/block/conv/Conv");
    QCOMPARE(lineageBetween(*model, simple)->nodes.successor(nodeNamed(*model, "/block/Mul")), conv);
    QVERIFY(std::ranges::count(result.steps, "Remove what no output needs", &Simplification::Step::title) == 1);
    QCOMPARE(result.omissions.at(0).title, "Fuse Mish");
    QCOMPARE(result.omissions.at(0).opset, 18);
  }

  void storesEqualWeightsOnce() {
    const ModelPtr simple = simplified(
        "g (float[2] x) => (float[2] y) <float[2] a = {3, 4}, float[2] b = {3, 4}, float[2] c = {3, 5}> "
        "{ p = Add(x, a)  q = Pow(p, b)  y = Max(q, c) }");
    QCOMPARE(simple->mainGraph().initializers.size(), 2);
  }

  void storesATiedEmbeddingOnce() {
    const ModelPtr skeleton = modelFromText(
        "g (int64[n] ids) => (float[n,1200] y) <float[1] table = {0}, float[1] head = {0}> "
        "{ e = Gather(table, ids)  y = MatMul(e, head) }");
    Tensor table = Tensor::allocate(ElementType::Float32, {1200, 500}).value();
    std::iota(table.mutableAs<float>().begin(), table.mutableAs<float>().end(), 0);
    const auto withHead = [&](Tensor head) {
      ModelEditor editor(skeleton);
      editor.value(valueNamed(*skeleton, "table")).weight = Weight::of(table);
      editor.value(valueNamed(*skeleton, "head")).weight = Weight::of(std::move(head));
      return formulaOf(*simplifyModel(editor.finish())->model);
    };
    Tensor head = transposed(table, {1, 0}).value();
    QCOMPARE(withHead(head), "MatMul(Gather(W,ids),Transpose<1,0>(W))");
    head.mutableAs<float>()[7] += 1;
    QCOMPARE(withHead(head), "MatMul(Gather(W,ids),W)");
  }

  void savesADerivedWeight() {
    const ModelPtr skeleton = modelFromText("g (float[2] x) => (float[2] y) <float[2] w = {0, 0}> { y = Add(x, w) }");
    ModelEditor editor(skeleton);
    editor.value(valueNamed(*skeleton, "w")).weight =
        derivedWeight(ElementType::Float32, {2}, []() -> Result<Tensor> { return Tensor::of<float>({2}, {5, 6}); });
    const Scratch scratch;
    VERIFY_OK(saveModel(*editor.finish(), scratch.path("derived.onnx")));
    QCOMPARE(formulaOf(*loadModel(scratch.path("derived.onnx")).value()), "Add(x,[5,6])");
  }

  void writesValidModelsForOldVersions() {
    const ModelPtr simple = simplified(R"(<ir_version: 3, opset_import: ["": 8]>
        g (float[2] x, float[2] a = {1, 2}, float[2] b = {3, 4}) => (float[2] y) { c = Add(a, b)  y = Mul(x, c) })");
    QCOMPARE(formulaOf(*simple), "Mul(x,[4,6])");
    QCOMPARE(simple->mainGraph().inputs.size(), 2);
    QCOMPARE(checkerFindings(*simple), std::vector<std::string>());
    const ModelPtr sizes =
        simplified(R"(<ir_version: 4, opset_import: ["": 8]> g (float[2] x) => (int64[1] y) { y = Shape(x) })");
    QCOMPARE(checkerFindings(*sizes), std::vector<std::string>());
  }

  void letsNoLoopInputHideAnOuterValue() {
    const ModelPtr simple = simplified(R"(g (float[2] x, int64 n) => (float[2] y) { r = Identity(x)
      y = Loop(n, , x) <body = b (int64 i, bool c, float[2] x) => (bool d, float[2] s) { d = Identity(c)  s = Add(x, r) }> })");
    const Node& sum = simple->node(simple->producer(valueNamed(*simple, "s")));
    QCOMPARE(simple->value(sum.input(1)).name, "x");
    QVERIFY(simple->value(sum.input(0)).name != "x");
  }

  void leavesUnfoldedWhatTheRuntimeRoundsOtherwise() {
    const ModelPtr model =
        modelFromText(R"(g (float x) => (float[10000] y) <float a = {0}, float b = {1000}, float c = {0.1}> {
      r = Range(a, b, c)  s = Sin(r)  i = Identity(x)  y = Mul(s, i) })");
    const ProvenSimplification result = simplifyAndProve(worker_, model, {}, {}).value();
    QVERIFY(result.proof.holds() && !result.caution.empty());
    QCOMPARE(formulaOf(*result.simplification.model), "Mul(Sin(Range(0,1000,0.1)),x)");
  }

  void refusesBrokenGraphsAndCanBeCancelled() {
    VERIFY_FAILS(simplifyModel(modelFromText("g (float x) => (float y) { y = Add(x, lost) }")), "nothing defines lost");
    VERIFY_FAILS(simplifyModel(modelFromText("g (float x) => (float y) { a = Identity(y)  y = Add(x, a) }")), "cycle");
    const auto stopped = simplifyModel(exampleModel("cache-mask"), {.isCancelled = [] { return true; }});
    QVERIFY(!stopped && stopped.error().cancelled);
  }

  void theProofFindsAFaultAtOneSizeOnly_data() {
    QTest::addColumn<QString>("wrongBody");
    QTest::newRow("empty") << "t = Constant<value_ints = [0, -1]>()  y = Reshape(x, t)";
    QTest::newRow("one") << "f = Flatten(x)  y = Squeeze(f)";
  }

  void theProofFindsAFaultAtOneSizeOnly() {
    QFETCH(QString, wrongBody);
    const auto with = [](const std::string& body) {
      return modelFromText("g (float[n,2,m] x) => (float[?,?] y) {" + body + "}");
    };
    const Proof proof =
        EquivalenceProver(worker_, with("y = Flatten(x)"), {}, {}).prove(with(wrongBody.toStdString())).value();
    QCOMPARE(proof.steps.back().outcome, ProofStep::Outcome::Failed);
  }
};

REGISTER_TEST(SimplifyTest)

}  // namespace onnxscope

#include "simplify_test.moc"

#include <random>

#include "core/model/model.h"
#include "core/shapes/infer.h"
#include "core/shapes/size_search.h"
#include "providers/worker/worker.h"
#include "tests/providers/worker/extension_graphs.h"
#include "tests/support/models.h"
#include "tests/support/paths.h"
#include "tests/support/test.h"

using namespace onnxscope;

namespace {

// Each is a graph without its name. Small integer constants are at hand: i1 is [1], m1 is [-1], s1 is the scalar 1.
constexpr const char* graphs[] = {
    "(float[a,b] x, float[c] z) => (y) { y = Add(x, z) }",
    "(float[a] x, float[b] z, float[c] w) => (y) { t = Mul(x, z) u = Sub(w, t) y = Concat<axis=0>(u, x) }",
    "(float[a,b,3] x, float[c,3,d] z) => (y) { y = MatMul(x, z) }",
    "(float[a,b,c] x, float[d,2] z) => (y) { y = MatMul(x, z) }",
    "(float[a] x, float[b,c,d] z) => (y) { y = MatMul(x, z) }",
    "(float[a,b] x, float[c,d] z, float[e] w) => (y) { y = Gemm<transB=1>(x, z, w) }",
    R"((float[a,b,c] x, float[d,3] z) => (y) { y = Einsum<equation="...j,jk->k...">(x, z) })",
    "(float[a,b] x, float[c,d] z, float[1,e] w) => (y) { y = Concat<axis=0>(x, z, w) }",
    "(float[a,b,4] x) => (y) { s = Constant<value_ints=[0,-1,3]>() y = Reshape(x, s) }",
    "(float[a,b,4] x) => (y) { s = Constant<value_ints=[0,2,4]>() y = Reshape(x, s) }",
    "(float[a,b,4] x) => (y) { s = Constant<value_ints=[2,4,0]>() y = Reshape(x, s) }",
    "(float[1,a,4] x) => (y) { s = Shape<start=1>(x) y = Reshape(x, s) }",
    "(float[1,a,4] x) => (y) { s = Shape<start=1>(x) y = Reshape<allowzero=1>(x, s) }",
    "(float[a,b] x, float[c,d] z) => (y) { s = Shape(z) y = Reshape(x, s) }",
    "(float[a,b,c] x) => (y) { s = Shape<end=2>(x) n = ReduceProd(s) t = Concat<axis=0>(n, m1) y = Reshape(x, t) }",
    "(float[a,b,2] x) => (y) { s = Shape<end=2>(x) n = ReduceProd(s) t = Concat<axis=0>(n, i2) y = Reshape(x, t) }",
    "(float[a,b] x, float[3,1] z) => (y) { n = Shape<start=1>(x) k = Sub(n, i2) s = Concat<axis=0>(k, m1) "
    "r = Reshape(x, s) y = Add(r, z) }",
    "(float[a,b] x, float[c] z) => (r, y) { n = Shape(z) k = Sub(n, i2) s = Concat<axis=0>(k, i2) r = Reshape(x, s) "
    "y = Gather(r, i1) }",
    "(float[a,b] x, float[c,d] z) => (y) { n = Shape(z) s = Sub(n, i2) y = Reshape(x, s) }",
    "(float[a,b] x, float[c] z) => (y) { n = Shape(z) k = Sub(n, i2) s = Concat<axis=0>(i2, k) "
    "y = Reshape<allowzero=1>(x, s) }",
    "(float[a,b] x) => (y) { n = Shape<start=1>(x) k = Div(n, i4) s = Concat<axis=0>(m1, k) y = Reshape(x, s) }",
    "(float[a,b,2] x, float[2,1] z) => (y) { s = Shape<end=2>(x) f = Flatten<axis=2>(x) t = Concat<axis=0>(s, m1) "
    "r = Reshape(f, t) y = Add(r, z) }",
    "(float[a,b] x, float[c,d] z, float[3] w) => (y) { j = Concat<axis=0>(x, z) y = Add(j, w) }",
    "(float[a,3] x, float[3,4] z, float[e] w) => (y) { y = Gemm<beta=0.0>(x, z, w) }",
    R"(<ir_version: 11, opset_import: ["": 23]> g (float[1,2,a,4] q, float[1,b,c,4] k, float[d,e] m) => (y) {
      y = Attention(q, k, k, m) })",
    R"(<ir_version: 11, opset_import: ["": 23]> g (float[a,2,b,4] x, float[c,d,e] t) => (y) {
      y = RotaryEmbedding(x, t, t) })",
    R"(<ir_version: 11, opset_import: ["": 23]> g (float[a,b,8] x, float[c,d] t, int64[e,f] p) => (y) {
      y = RotaryEmbedding<num_heads=2, rotary_embedding_dim=2>(x, t, t, p) })",
    "(float[a,b] x, float[c,1,d] z) => (y) { s = Shape(z) y = Expand(x, s) }",
    "(float[a,b] x) => (y) { y = Squeeze(x, i1) }",
    "(float[a,b,c] x) => (y) { f = Flatten<axis=-1>(x) s = Shape<end=2>(x) y = Tile(f, s) }",
    "(float[a] x) => (y, z, w) { y = Slice(x, i1, m1) z = Slice(x, m2, big) w = Slice(x, i1, i4, i0, i2) }",
    "(float[a] x) => (y, z, w) { y = Slice(x, m1, low, i0, m1) z = Slice(x, i4, m2, i0, m2) w = Slice(x, m2, big, i0, "
    "m1) }",
    "(float[a] x, float[b] p, float[c] q) => (y, z) { s = Shape(p) e = Shape(q) y = Slice(x, s, e) n = Neg(s) z = "
    "Slice(x, n, big) }",
    "(float[1,a] x) => (y) { e = Slice(x, i0, big, i1, i2) o = Slice(x, i1, big, i1, i2) c = Concat<axis=0>(e, o) "
    "y = Gather<axis=1>(c, i0) }",
    "(float[4] x, float[a] z) => (y) { n = Shape(z) t = Slice(x, i0, n) y = Add(t, z) }",
    "(float[a,b] x) => (y, z) { s = Constant<value_ints=[1,2]>() y, z = Split<axis=1>(x, s) }",
    "(float[a] x) => (y, z, w) { y, z, w = Split<num_outputs=3>(x) }",
    R"(<ir_version: 8, opset_import: ["": 13]> g (float[a] x) => (y, z) { y, z = Split(x) })",
    "(float[a,b] x) => (y) { p = Constant<value_ints=[1,-2,0,-1]>() y = Pad(x, p) }",
    "(float[a] x) => (y) { n = Shape(x) r = Mod(n, i4) d = Sub(i4, r) e = Mod(d, i4) p = Concat<axis=0>(i0, e) t = "
    "Pad(x, p) "
    "s = Concat<axis=0>(m1, i4) y = Reshape(t, s) }",
    "(float[a,b] x) => (y, z) { y = Gather(x, i2) z = Gather<axis=1>(x, m2) }",
    "(float[5,2] x, float[a] z, float[b] w) => (y) { n = Size(z) p = Size(w) r = Range(s0, n, s1) i = Add(r, p) y = "
    "Gather(x, i) }",
    "(float[a,b] x, float[c] z) => (y) { f = Flatten<axis=2>(x) h = Shape<end=1>(x) n = Squeeze(h) w = "
    "Shape<start=1>(x) "
    "r = Range(s0, n, s1) u = Unsqueeze(r, i1) o = Mul(u, w) m = Size(z) k = Range(s0, m, s1) i = Add(k, o) y = "
    "Gather(f, i) }",
    "(float[a,b] x, int64[c,d] i) => (y) { y = GatherElements(x, i) }",
    "(float[a,b] x, int64[c,1] i, float[d,e] u) => (y) { y = ScatterND(x, i, u) }",
    "(float[a] x, float[b] z) => (y, w) { n = Size(x) m = Size(z) y = Range(n, m, s2) d = Neg(s2) w = Range(n, m, d) }",
    "(float[a,b] x) => (y, z) { y, z = TopK(x, i2) }",
    "(float[a,b,c] x, float[2,2,3] w) => (y) { y = Conv<strides=[2], dilations=[2], pads=[1,0]>(x, w) }",
    R"((float[1,4,a] x, float[2,2,2] w) => (y) { y = Conv<strides=[3], group=2, auto_pad="SAME_UPPER">(x, w) })",
    "(float[1,a,b] x, float[2,3,3] w) => (y) { y = ConvTranspose<strides=[2], pads=[2,2], output_padding=[1]>(x, w) }",
    R"((float[1,2,a] x, float[2,3,2] w) => (y) { y = ConvTranspose<strides=[3], auto_pad="SAME_LOWER">(x, w) })",
    "(float[a,b,c] x) => (y) { y = MaxPool<kernel_shape=[2], strides=[2]>(x) }",
    "(float[1,1,a] x) => (y) { t = MaxPool<kernel_shape=[3], strides=[2]>(x) y = AveragePool<kernel_shape=[3]>(t) }",
    "(float[1,1,a] x) => (y) { y = MaxPool<kernel_shape=[2], strides=[2], pads=[1,1], ceil_mode=1>(x) }",
    "(float[1,1,a] x) => (y) { y = AveragePool<kernel_shape=[4], strides=[3], ceil_mode=1>(x) }",
    "(float[a,b,c] x) => (y) { y = GlobalMaxPool(x) }",
    "(float[1,a,b,c] x) => (y) { t = SpaceToDepth<blocksize=2>(x) y = DepthToSpace<blocksize=4>(t) }",
    "(float[1,1,a,b] x) => (y) { s = Constant<value_floats=[1.0,1.0,0.7,1.5]>() y = Resize(x, , s) }",
    R"((float[a,2,b,3] x) => (y) { s = Constant<value_ints=[1,2,4,4]>() y = Resize<mode="linear">(x, , , s) })",
    "(float[a] x) => (y, z) { n = Shape(x) f = Cast<to=1>(n) k = Constant<value_float=3.0>() q = Div(f, k) c = Ceil(q) "
    "u = Cast<to=7>(c) y = ConstantOfShape(u) d = Cast<to=7>(q) z = ConstantOfShape(d) }",
    "(float[a] x) => (y) { n = Shape(x) d = Sub(n, i4) q = Div(d, i2) p = Add(q, i1) y = ConstantOfShape(p) }",
    "(float[a,b,3] x, float[1,8,3] w, float[1,8,2] r, float[1,c,2] h) => (y, z) { y, z = LSTM<hidden_size=2>(x, w, r, "
    ", , h) }",
    "(float[a,b] x, float[c] s) => (y) { y = LayerNormalization(x, s) }",
    "(float[a,b,2] x, float[3] s) => (y) { y = InstanceNormalization(x, s, s) }",
    "(float[a,b,c] x) => (y, z) { y = ReduceSum<keepdims=0>(x, i2) z = ArgMax<axis=1>(x) }",
    "(float[a,b] x) => (y, z) { q = SplitToSequence<axis=1, keepdims=0>(x) y = SequenceAt(q, s2) z = "
    "ConcatFromSequence<axis=0, new_axis=1>(q) }",
    "(float[a,b] x) => (y) { q = SplitToSequence<keepdims=0>(x, s1) y = SequenceAt(q, s1) }",
    "(float[a,b] x) => (y) { s = Constant<value_ints=[1,2]>() q = SplitToSequence(x, s) y = SequenceAt(q, s1) }",
    R"((float[a,b] x) => (y) { p = Constant<value_ints=[0,1,0,-1]>() y = Pad<mode="reflect">(x, p) })",
    R"((float[a,b] x) => (y) { p = Constant<value_ints=[0,2,0,-1]>() y = Pad<mode="edge">(x, p) })",
    "(float[a,b,c] x) => (y) { n = Shape<end=1>(x) r = Mul(n, i2) s = Concat<axis=0>(r, m1) y = Reshape(x, s) }",
    "(float[a,b] x) => (y) { n = Shape<end=1>(x) c = Greater(n, i2) y = If(c) <then_branch = t () => (p) { p = "
    "Gather<axis=1>(x, i2) },"
    " else_branch = e () => (q) { q = Concat<axis=1>(x, x) }> }",
    "(float[a,2] x, float[b] z) => (y, w) { n = Size(z) y, w = Loop(n, , x) <body = l (int64 i, bool go, s) => (bool "
    "on, t, r) "
    "{ on = Identity(go) r = Gather(x, i) u = Unsqueeze(r, i0) t = Concat<axis=0>(s, u) }> }",
    "(float[a,b] x, float[c] z) => (y, w) { y, w = Scan(z, x) <num_scan_inputs=1, body = l (s, e) => (t, r) "
    "{ t = Identity(s) r = Concat<axis=0>(e, s) }> }",
    "(float[a,b,8] x, float[8,24] w, float[24] z, int32[c,d] m) => (y) { y = com.microsoft.Attention<num_heads=2>(x, "
    "w, z, m) }",
    "(float[a,b,8] q, float[c,d,8] k, float[c,2,e,4] p) => (y, z, w) { y, z, w = "
    "com.microsoft.MultiHeadAttention<num_heads=2>(q, k, k, , , , p, p) }",
    "(float[a,b,4] x, float[c,d,4] s, float[4] g) => (y) { y = com.microsoft.SkipLayerNormalization(x, s, g) }",
    "(int32[a,b] i, float[3,4] w, float[5,4] p, float[4] g) => (y, z) { y, z = "
    "com.microsoft.EmbedLayerNormalization(i, , w, p, , g, g) }",
    "(float[a,2,b] x, float[2,c,3] z) => (y) { y = com.microsoft.FusedMatMul<transBatchA=1, transA=0>(x, z) }",
};

ModelPtr modelOf(std::string graph) {
  if (graph.starts_with('<')) return modelFromText(graph);
  graph.insert(graph.find('{'),
               "<int64[1] i0 = {0}, int64[1] i1 = {1}, int64[1] i2 = {2}, int64[1] i4 = {4}, int64[1] m1 = {-1}, "
               "int64[1] m2 = {-2},"
               " int64[1] big = {9223372036854775807}, int64[1] low = {-9223372036854775807}, int64 s0 = {0}, int64 s1 "
               "= {1}, int64 s2 = {2}, float sc = {0.5}, uint8 u8 = {0}, int8 i8 = {0}>");
  return modelFromText(R"(<ir_version: 10, opset_import: ["": 20, "com.microsoft": 1, "ai.onnx.ml": 3]> g )" + graph);
}

// Sizes from 0 to 9 or, so that enough of them run, the working ones nearest to those.
Sizes randomSizes(const Shapes& shapes, std::mt19937& random) {
  Sizes sizes;
  const unsigned bound = random() % 2 ? 4 : 10;
  for (const Symbol& symbol : shapes.symbols()) {
    if (!symbol.axes.empty()) sizes[symbol.identifier] = random() % 8 == 0 ? 0 : 1 + random() % (bound - 1);
  }
  const std::vector<Sizes> working = random() % 3 == 0 ? nearestWorkingSizes(shapes, sizes) : std::vector<Sizes>();
  return working.empty() ? sizes : working.back();
}

bool dependsOnVersion(const Conflict& conflict) {
  return conflict.caveat == Caveat::OlderOnnxRuntime || conflict.caveat == Caveat::NewerOnnxRuntime;
}

struct Trial {
  const Model& model;
  const Shapes& symbolic;
  const Shapes& concrete;
  const Sizes& sizes;

  // Empty when inference and the runtime agree.
  std::string disagreement(const RunResult& run) const {
    const auto requirements = symbolic.requirements();
    const auto broken = std::find_if(requirements.begin(), requirements.end(), [&](const Requirement& requirement) {
      return requirement.condition.evaluate(sizes) == Truth::No;
    });
    // Kernels refuse empty tensors in ways of their own.
    const bool anyEmpty = std::any_of(sizes.begin(), sizes.end(), [](const auto& entry) { return entry.second == 0; });
    if (run.failure) {
      // What only some versions refuse is no requirement.
      const auto conflicts = concrete.conflicts();
      const bool foreseen = !conflicts.empty() && (broken != requirements.end() || dependsOnVersion(conflicts[0]));
      return foreseen || anyEmpty ? "" : "unforeseen failure: " + run.failure->message;
    }
    if (broken != requirements.end()) return "it runs although " + broken->condition.text() + " is false";
    for (const Conflict& conflict : concrete.conflicts()) {
      if (!dependsOnVersion(conflict)) return "it runs despite: " + conflict.message;
    }
    const bool isAssumed = std::ranges::all_of(
        symbolic.assumptions(), [&](const Condition& assumed) { return assumed.evaluate(sizes) == Truth::Yes; });
    const auto isEmpty = [&](ValueId id) { return elementCount(concrete.of(id).dims().value_or(Dims())) == 0; };
    if (!isAssumed && std::ranges::none_of(model.allValues(), isEmpty))
      return "an assumption is false, although no tensor is empty";
    for (const auto& [name, output] : run.outputs) {
      // QLinearSoftmax gives nothing for an empty input.
      if (anyEmpty && !output.isTensor()) continue;
      for (const Shapes* shapes : {&concrete, isAssumed ? &symbolic : &concrete}) {
        const ValueShape& inferred = shapes->of(model.findValue(name));
        if (!inferred.shape && anyEmpty) continue;
        Dims dims;
        for (const Dim& dim : inferred.shape.value_or(std::vector<Dim>(1)))
          dims.push_back(dim.expr.evaluate(sizes).value_or(-1));
        if (dims != output.tensor.dims() || inferred.element != output.tensor.type()) {
          return name + " is " + datumText(output) + ", not " + shapeText(inferred);
        }
      }
    }
    return {};
  }
};

}  // namespace

// Pins the shape rules to ONNX Runtime: on random sizes the requirements hold exactly when it runs, inference on the
// numbers finds a conflict exactly when it fails, and both give its shapes.
class ShapeRulesTest : public QObject {
  Q_OBJECT

 private slots:
  void agreeWithOnnxRuntime_data() {
    QTest::addColumn<QString>("graph");
    for (int i = 0; i < std::ssize(graphs); ++i) QTest::addRow("%d", i) << graphs[i];
    for (const auto& [family, all] : {std::pair("microsoft", microsoftGraphs()), {"ml", machineLearningGraphs()}}) {
      for (int i = 0; i < std::ssize(all); ++i) QTest::addRow("%s%d", family, i) << all[i].c_str();
    }
  }

  void agreeWithOnnxRuntime() { compareWith({}); }

  void agreeWithTheNewestOnnxRuntime_data() {
    agreeWithOnnxRuntime_data();
    const std::vector<std::string> newest = newestGraphs();
    for (int i = 0; i < std::ssize(newest); ++i) QTest::addRow("newest%d", i) << newest[i].c_str();
  }

  void agreeWithTheNewestOnnxRuntime() { compareWith(newestOnnxRuntimePath()); }

 private:
  void compareWith(const std::string& library) {
    QFETCH(QString, graph);
    const ModelPtr model = modelOf(graph.toStdString());
    const ShapesPtr symbolic = inferShapes(*model).value();
    const int trials = qEnvironmentVariableIsSet("SHAPE_TRIALS") ? qEnvironmentVariableIntValue("SHAPE_TRIALS") : 24;
    std::mt19937 random(1);
    for (int trial = 0; trial < trials; ++trial) {
      const Sizes sizes = trial == 0 ? chooseSizes(*symbolic).value() : randomSizes(*symbolic, random);
      const ShapesPtr concrete = inferShapes(*model, {.sizes = sizes}).value();
      NamedData feeds;
      std::string story = graph.toStdString() + "\n";
      for (const ValueId input : model->feedInputs()) {
        const ValueShape& shape = concrete->of(input);
        feeds[model->value(input).name] = Tensor::zeros(shape.element, *shape.dims()).value();
        story += shapeText(shape) + " ";
      }
      const auto run =
          worker_.run(model, feeds, {.optimization = Optimization::None, .threads = 1, .runtimeLibrary = library});
      VERIFY_OK(run);
      if (!library.empty() && run->failure && run->failure->message.find("binary classification") != std::string::npos)
        QSKIP("Newer versions refuse a classifier with one score unless it has two labels");
      const bool mustRun = trial == 0 && std::ranges::none_of(concrete->conflicts(), dependsOnVersion);
      QVERIFY2(!mustRun || !run->failure, (story + run->failure.value_or(RunFailure()).message).c_str());
      const std::string problem = Trial{*model, *symbolic, *concrete, sizes}.disagreement(*run);
      QVERIFY2(problem.empty(), (story + problem).c_str());
    }
  }

  Worker worker_;
};

REGISTER_TEST(ShapeRulesTest)
#include "shape_rules_test.moc"

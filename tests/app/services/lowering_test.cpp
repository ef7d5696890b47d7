#include "core/passes/lowering/lowering.h"

#include <random>

#include "app/services/common/experiment.h"
#include "core/base/guarded.h"
#include "core/base/text.h"
#include "core/model/editor.h"
#include "core/model/lineage.h"
#include "core/model/onnx_library.h"
#include "core/passes/stored_shapes.h"
#include "core/shapes/infer.h"
#include "providers/worker/worker.h"
#include "tests/support/models.h"
#include "tests/support/paths.h"
#include "tests/support/test.h"

namespace onnxscope {

// Each case names the operators that a target refuses. They are lowered until none is left, and ONNX Runtime runs the
// model before and after, at two sizes.
class LoweringTest : public QObject {
  Q_OBJECT

  Worker worker_;

  struct Case {
    const char* refused;  // Operators, or element types that no node but a Cast may read.
    int opset;            // 0 for none.
    std::string graph;    // "ms." and "ml." stand for the domains. Inputs whose names start with w become weights.
    double tolerance = 1e-4;
    bool isGuess = false;
    int opsetAfter = opset;
  };

  static void addColumns() {
    QTest::addColumn<QString>("refused");
    QTest::addColumn<QString>("text");
    QTest::addColumn<double>("tolerance");
    QTest::addColumn<bool>("isGuess");
    QTest::addColumn<int>("opsetAfter");
  }

  static QString textOf(int opset, const std::string& graph) {
    QString body = QString::fromStdString(graph);
    QStringList imports;
    if (opset > 0) imports << QString("\"\": %1").arg(opset);
    if (body.contains(" ms.")) imports << "\"com.microsoft\": 1";
    if (body.contains(" ml.")) imports << "\"ai.onnx.ml\": 3";
    if (body.contains(" local.")) imports << "\"local\": 1";
    body.replace(" ms.", " com.microsoft.").replace(" ml.", " ai.onnx.ml.");
    return QString("<ir_version: 10, opset_import: [%1]> g %2").arg(imports.join(", "), body);
  }

  static void row(const std::string& name, const Case& of) {
    QTest::newRow(name.c_str()) << of.refused << textOf(of.opset, of.graph) << of.tolerance << of.isGuess
                                << of.opsetAfter;
  }

  // A name says what suits an input: "mask" 0 or 1, "index" 0 to 2, "scale" small and positive.
  static Tensor randomValues(const Value& input, const std::map<std::string, int64_t>& sizes, std::mt19937& random) {
    Dims dims;
    for (const DeclaredDim& dim : *input.declared.shape) dims.push_back(dim.size ? *dim.size : sizes.at(dim.name));
    const ElementType type = input.declared.element;
    const auto says = [&](const char* word) { return input.name.find(word) != std::string::npos; };
    // Without VNNI, ONNX Runtime's products of uint8 and int8 saturate unless the weights have 7 bits.
    const bool hasSevenBits = type == ElementType::Int8 && input.name.starts_with('w');
    const double span = std::ldexp(1.0, hasSevenBits ? 7 : std::min(bitWidth(type), 32));
    std::vector<double> values(elementCount(dims).value());
    for (double& value : values) {
      const double unit = static_cast<double>(random()) / std::ldexp(1.0, 32);
      value = says("mask") || type == ElementType::Bool ? std::floor(unit * 2)
              : says("index")                           ? std::floor(unit * 3)
              : says("scale")                           ? 0.01 + unit * 0.02
              : isFloating(type)                        ? unit * 4 - 2
                                                        : std::floor(unit * span) - (isSigned(type) ? span / 2 : 0);
    }
    return Tensor::of(dims, values).cast(type).value();
  }

  static ModelPtr modelOf(const QString& text) {
    const ModelPtr parsed = modelFromText(text.toStdString());
    ModelEditor editor(parsed);
    std::mt19937 random(1);
    for (const ValueId id : parsed->feedInputs()) {
      if (!parsed->value(id).name.starts_with('w')) continue;
      editor.value(id).weight = Weight::of(randomValues(parsed->value(id), {}, random));
      std::erase(editor.mainGraph().inputs, id);
      editor.mainGraph().initializers.push_back(id);
    }
    return orThrow(withRefreshedShapes(editor.finish()));
  }

  static std::vector<NodeId> refusedNodes(const Model& model, const Shapes& shapes, const QStringList& refused) {
    const auto isRefused = [&](std::string_view word) { return refused.contains(QString::fromUtf8(word)); };
    std::vector<NodeId> nodes;
    for (const NodeId id : model.allNodes()) {
      const Node& node = model.node(id);
      const auto hasRefusedType = [&](ValueId input) { return input && isRefused(typeName(shapes.of(input).element)); };
      if (isRefused(node.opType) || (!node.is("Cast") && std::ranges::any_of(node.inputs, hasRefusedType)))
        nodes.push_back(id);
    }
    return nodes;
  }

  struct Outcome {
    ModelPtr model;  // Null if a refused node is left.
    bool isGuess = false;
  };

  static Outcome loweredUntilAccepted(ModelPtr model, const QString& refused) {
    bool isGuess = false;
    for (int step = 0; step < 10 && model; ++step) {
      const ShapesPtr shapes = inferShapes(*model).value();
      const std::vector<NodeId> nodes = refusedNodes(*model, *shapes, refused.split(' '));
      if (nodes.empty()) return {model, isGuess};
      ModelPtr next;
      for (const Lowering& lowering : lowerings()) {
        const Result<ModelPtr> lowered = lower(model, shapes, lowering, nodes);
        if (!lowered) throw std::runtime_error(lowered.error().message);
        next = *lowered;
        if (!next) continue;
        isGuess = isGuess || !lowering.assumption.empty();
        break;
      }
      model = next;
    }
    return {};
  }

  void verifySameOutputs(const ModelPtr& reference, const ModelPtr& lowered, double tolerance,
                         const std::string& runtime = {}) {
    std::mt19937 random(2);
    using Sizes = std::map<std::string, int64_t>;
    for (const Sizes& sizes :
         {Sizes{{"n", 2}, {"s", 5}, {"p", 3}, {"t", 8}}, Sizes{{"n", 3}, {"s", 1}, {"p", 6}, {"t", 7}}}) {
      NamedData feeds;
      for (const ValueId id : reference->feedInputs())
        feeds[reference->value(id).name] = randomValues(reference->value(id), sizes, random);
      ProviderConfig plain{.optimization = Optimization::None};
      plain.runtimeLibrary = runtime;
      const RunResult expected = worker_.run(reference, feeds, plain).value();
      QVERIFY2(!expected.failure, expected.failure ? expected.failure->message.c_str() : "");
      const RunResult actual = worker_.run(lowered, feeds, plain).value();
      QVERIFY2(!actual.failure, actual.failure ? actual.failure->message.c_str() : "");
      const std::string difference = firstDifference(expected.outputs, actual.outputs, tolerance);
      QVERIFY2(difference.empty(), difference.c_str());
    }
  }

  void verifyCase(const std::string& runtime = {}) {
    QFETCH(QString, refused);
    QFETCH(QString, text);
    QFETCH(double, tolerance);
    QFETCH(bool, isGuess);
    QFETCH(int, opsetAfter);
    const ModelPtr model = modelOf(text);
    const Outcome outcome = loweredUntilAccepted(model, refused);
    QVERIFY(outcome.model);
    QVERIFY(outcome.model != model);
    const Model& lowered = *outcome.model;
    QCOMPARE(outcome.isGuess, isGuess);
    QCOMPARE(lowered.header().opsets, (std::vector<Opset>{{"", opsetAfter}}));
    QVERIFY(lowered.functions().empty());
    const std::string findings = joined(checkerFindings(lowered), "; ");
    QVERIFY2(findings.empty(), findings.c_str());
    const Lineage lineage = lineageBetween(*model, lowered).value();
    for (const NodeId id : lowered.allNodes())
      QVERIFY(lineage.nodes.origin(id) || lowered.node(id).is("Identity") || lowered.node(id).is("Constant"));
    verifySameOutputs(model, outcome.model, tolerance, runtime);
  }

 private slots:
  void functions_data() {
    addColumns();
    row("own, nested, with attributes and a subgraph",
        {"Outer Inner", 17, R"((float[n,3] x, bool c) => (float[] y, float[] z) {
        y, z = local.Outer<slope = 0.3>(x, c) }
        <domain: "local", opset_import: ["": 17, "local": 1]> Outer<slope>(a, flag) => (b, d) {
          r = local.Inner<alpha: float = @slope>(a)  d = local.Inner(r)
          b = If(flag) <then_branch = t () => (float[n,3] u) { u = LeakyRelu<alpha: float = @slope>(r) },
                        else_branch = e () => (float[n,3] v) { v = Neg(d) }> }
        <domain: "local", opset_import: ["": 17]> Inner<alpha: float = 0.7>(a, low) => (b) {
          e = Elu<alpha: float = @alpha>(a)  b = Clip(e, low) })"});
    row("own, in a model with no opset", {.refused = "Twice",
                                          .opset = 0,
                                          .graph = R"((float[n] x) => (float[] y) { y = local.Twice(x) }
        <domain: "local", opset_import: ["": 15]> Twice(a) => (b) { b = Add(a, a) })",
                                          .opsetAfter = 15});
    row("activations", {"Gelu Mish HardSwish CastLike Softplus", 20, R"((float[n,4] x) => (float[] y) <float k = {90}> {
        a = Gelu(x)  b = Gelu<approximate = "tanh">(a)  c = Mul(b, k)  d = Mish(c)  y = HardSwish(d) })"});
    row("Shrink", {.refused = "Shrink",
                   .opset = 12,
                   .graph = "(float[n,4] x) => (float[] y) { y = Shrink<bias = 0.2, lambd = 0.7>(x) }",
                   .opsetAfter = 18});
    row("a body of an older opset",
        {"Shrink Softsign", 22, "(float[n,4] x) => (float[] y) { a = Shrink(x)  y = Softsign(a) }"});
    row("GroupNormalization", {"GroupNormalization", 21,
                               "(float[n,4,s,3] x, float[4] w, float[4] wb) => (float[] y) { y = "
                               "GroupNormalization<num_groups = 2>(x, w, wb) }"});
    row("losses", {"SoftmaxCrossEntropyLoss NegativeLogLikelihoodLoss", 13,
                   "(float[n,3,s] x, int64[n,s] index, float[3] wscale) => (float[] y) { y = "
                   "SoftmaxCrossEntropyLoss(x, index, wscale) }"});
    row("Attention", {"Attention", 23,
                      "(float[n,4,s,8] q, float[n,2,s,8] k, float[n,2,s,8] v) => (float[] y) { y = Attention<is_causal "
                      "= 1>(q, k, v) }"});
    row("Attention in float16",
        {"Attention", 23, "(float16[n,2,s,8] q) => (float16[] y) { y = Attention(q, q, q) }", 1e-2});
    row("Attention with a cache",
        {"Attention", 23,
         R"((float[n,s,16] q, float[n,s,8] k, float[n,s,8] v, float[s,t] m, float[n,2,p,4] pk, float[n,2,p,4] pv)
        => (float[] y, float[] nk, float[] nv) { y, nk, nv = Attention<is_causal = 1, q_num_heads = 4, kv_num_heads = 2>(q, k, v, m, pk, pv) })"});
    row("RotaryEmbedding", {"RotaryEmbedding", 23,
                            "(float[n,2,s,8] x, float[9,4] wc, float[9,4] ws, int64[n,s] index) => (float[] y) { y = "
                            "RotaryEmbedding(x, wc, ws, index) }"});
  }
  void functions() { verifyCase(); }

  void fusedOperators_data() {
    addColumns();
    const char* gelus = "Gelu BiasGelu FastGelu QuickGelu";
    for (const std::string type : {"float", "float16"}) {
      const double tolerance = type == "float" ? 1e-4 : 1e-2;
      const auto typed = [&](const char* graph) {
        return QString(graph).replace("T[", QString::fromStdString(type + "[")).toStdString();
      };
      row("GELUs in " + type, {gelus, 12, typed(R"((T[n,s,4] x, T[4] w) => (T[] a, T[] b, T[] c, T[] d, T[] e) {
          a = ms.Gelu(x)  b = ms.BiasGelu(x, w)  c = ms.FastGelu(x)  d = ms.FastGelu(x, w)  e = ms.QuickGelu<alpha = 0.6>(x) })"),
                               tolerance});
      for (const int opset : {11, 17}) {
        row(fmt::format("Skip norms in {} at {}", type, opset),
            {"SkipLayerNormalization SkipSimplifiedLayerNormalization", opset,
             typed(
                 R"((T[n,s,8] x, T[n,s,8] k, T[1,s,8] k1, T[8] w, T[8] wb, T[8] wc) => (T[] a, T[] b, T[] c, T[] d, T[] e) {
            a, "", "", b = ms.SkipLayerNormalization<epsilon = 0.1>(x, k, w, wb, wc)  c = ms.SkipLayerNormalization(x, k1, w)
            d, "", "", e = ms.SkipSimplifiedLayerNormalization<epsilon = 0.01>(x, k, w, wc) })"),
             tolerance});
      }
      row("norms in " + type,
          {"LayerNormalization SimplifiedLayerNormalization", 12,
           typed(
               R"((T[n,3,4] u, T[4] w, T[3,4] w2, T[3,4] wb) => (T[] a, float[] m, float[] i, T[] b) <T[1] k = {300}> { x = Mul(u, k)
          a, m, i = LayerNormalization<axis = 1, epsilon = 0.1>(x, w2, wb)  b = SimplifiedLayerNormalization<axis = -1, epsilon = 0.1, stash_type = 1>(x, w) })"),
           tolerance});
    }
    row("with no opset", {.refused = gelus,
                          .opset = 0,
                          .graph = "(float[n] x) => (float[] y) { y = ms.FastGelu(x) }",
                          .opsetAfter = 17});
    row("at an old opset", {.refused = gelus,
                            .opset = 9,
                            .graph = "(float[n] x) => (float[] y) { a = Clip<min = -1.0>(x)  y = ms.Gelu(a) }",
                            .opsetAfter = 11});
    row("in a Loop",
        {gelus, 13, R"((float[n] x) => (float[] y) <int64 trips = {3}, bool go = {1}> { y = Loop(trips, go, x)
        <body = b (int64 i, bool c, float[n] a) => (bool d, float[n] r) { d = Identity(c)  r = ms.BiasGelu(a, x) }> })"});
    row("RMSNormalization", {"RMSNormalization", 23,
                             "(float[n,3,4] x, float[4] w) => (float[] y) { y = RMSNormalization<axis = 1>(x, w) }"});
    row("EmbedLayerNormalization",
        {"EmbedLayerNormalization", 11, R"((int32[n,s] index, int32[n,s] index2, int32[n,s] mask, int32[1,s] index3,
        float[3,4] w, float[6,4] wp, float[3,4] ws, float[4] wg, float[4] wb) => (float[] a, int32[] b, float[] c, float[] d, int32[] e) {
        a, b, c = ms.EmbedLayerNormalization<epsilon = 0.1>(index, index2, w, wp, ws, wg, wb, mask)
        d, e = ms.EmbedLayerNormalization(index, "", w, wp, "", wg, wb, "", index3) })"});
    row("FusedMatMul",
        {"FusedMatMul", 13,
         R"((float[n,4,s] x, float[n,3,4] z, float[4,n,s] u, float[3,n,4] v) => (float[] a, float[] b, float[] c) {
        a = ms.FusedMatMul<transA = 1, transB = 1, alpha = 0.5>(x, z)  c = ms.FusedMatMul(z, x)
        b = ms.FusedMatMul<transA = 1, transBatchA = 1, transB = 1, transBatchB = 1>(u, v) })"});
    row("FusedGemm", {"FusedGemm", 13, R"((float[n,4] x, float[3,4] w, float[3] wb) => (float[] a, float[] b) {
        a = ms.FusedGemm<transB = 1, beta = 2.0, activation = "LeakyRelu", activation_alpha = 0.3>(x, w, wb)
        b = ms.FusedGemm<transB = 1, activation = "Tanh">(x, w) })"});
    row("FusedConv",
        {"FusedConv", 13, R"((float[n,2,4,s] x, float[2,2,3,3] w, float[2] wb) => (float[] a, float[] b, float[] c) {
        a = ms.FusedConv<pads = [1,1,1,1], activation = "Relu">(x, w, wb, x)
        b = ms.FusedConv<pads = [1,1,1,1], activation = "Clip", activation_params = [-1.0, 2.0]>(x, w)
        c = ms.FusedConv<pads = [1,1,1,1], activation = "HardSigmoid", activation_params = [0.1, 0.4]>(x, w, wb) })"});
  }
  void fusedOperators() { verifyCase(); }

  // ONNX Runtime has no CPU kernel for these.
  void fusedOperatorsOfGpus() {
    const std::string head = "(float[n,s,8] x, float[8] w) => (float[] y, float[] z) ";
    const ModelPtr model = modelOf(textOf(20, head + "{ y = ms.BiasSplitGelu(x, w)  z = ms.BiasAdd(x, w, x) }"));
    const ModelPtr reference = modelOf(textOf(20, head + "{ a = Add(x, w)  l, r = Split<axis = 2, num_outputs = 2>(a)  "
                                                         "g = Gelu(r)  y = Mul(l, g)  z = Add(a, x) }"));
    const ModelPtr lowered = loweredUntilAccepted(model, "BiasSplitGelu BiasAdd").model;
    QVERIFY(lowered);
    verifySameOutputs(reference, lowered, 1e-4);
  }

  void attention_data() {
    addColumns();
    const std::pair<const char*, const char*> masks[] = {
        {"no mask", ""},
        {"ends", "m = Add(index, one)"},
        {"ends and starts", "e = Add(index, two)  m = Concat<axis = 0>(e, mask1)"},
        {"a matrix", "m = Identity(mask2)"},
        {"pairs", "m = Identity(mask3)"}};
    for (const auto& [name, mask] : masks) {
      const char* given = *mask ? "m" : "\"\"";
      const char* inputs =
          "float[n,s,8] x, int32[n] index, int32[n] mask1, int32[n,t] mask2, int32[n,s,t] mask3, float[1,2,s,t] bias, "
          "float[24] wb";
      for (const int isCausal : {0, 1}) {
        // A row that sees no key has scores near -10000, where float32 has three decimals.
        row(fmt::format("Attention, {}, causal {}", name, isCausal),
            {"Attention", 11,
             fmt::format(
                 R"(({}, float[8,24] w, float[2,n,2,p,4] past) => (float[] y, float[] present) <int32 one = {{1}}, int32 two = {{2}}> {{ {}
            y, present = ms.Attention<num_heads = 2, unidirectional = {}>(x, w, wb, {}, past) }})",
                 inputs, mask, isCausal, given),
             2e-3});
        if (std::string_view(name) == "ends and starts") continue;
        row(fmt::format("MultiHeadAttention, {}, causal {}", name, isCausal),
            {"MultiHeadAttention", 14,
             fmt::format(
                 R"(({}, float[n,s,8] k, float[n,s,8] v, float[n,2,p,4] pk, float[n,2,p,4] pv) => (float[] y, float[] nk, float[] nv)
            <int32 one = {{1}}, int32 two = {{2}}> {{ {}
            y, nk, nv = ms.MultiHeadAttention<num_heads = 2, unidirectional = {}, scale = 0.3>(x, k, v, wb, {}, bias, pk, pv) }})",
                 inputs, mask, isCausal, given),
             2e-3});
      }
    }
    row("Attention with widths, a bias and a filter",
        {"Attention", 12,
         R"((float[n,s,8] x, float[8,14] w, float[14] wb, int32[n,s] mask, float[n,2,s,s] bias) => (float[] y) {
        y = ms.Attention<num_heads = 2, qkv_hidden_sizes = [4, 4, 6], mask_filter_value = -2.0, unidirectional = 1>(x, w, wb, mask, "", bias) })"});
    row("Attention in float16",
        {"Attention", 12,
         R"((float16[n,s,8] x, float16[8,24] wscale, float16[24] wb, int32[n,s] mask) => (float16[] y) {
        y = ms.Attention<num_heads = 2, mask_filter_value = -3.4e38>(x, wscale, wb, mask) })",
         1e-2});
    row("cross attention",
        {"MultiHeadAttention", 13,
         R"((float[n,s,8] q, float[n,t,8] k, float[n,t,6] v, float[n,2,t,4] hk, float[n,2,t,4] hv, float[24] wb)
        => (float[] a, float[] b, float[] c) { a = ms.MultiHeadAttention<num_heads = 2>(q, k, v)  b = ms.MultiHeadAttention<num_heads = 2>(q, hk, hv, wb)
        c = ms.MultiHeadAttention<num_heads = 2, unidirectional = 1>(q, k, v) })"});
    row("QAttention",
        {"QAttention", 12,
         R"((uint8[n,s,8] x, int8[8,24] w, float[24] wb, float wscale, float[24] wscales, int32[n,t] mask, uint8 z, float[2,n,2,p,4] past)
        => (float[] y, float[] present) { y, present = ms.QAttention<num_heads = 2, unidirectional = 1, scale = 0.01>(x, w, wb, wscale, wscales, mask, z, "", past) })",
         2e-3});
    row("RotaryEmbedding",
        {"RotaryEmbedding", 12,
         R"((float[n,s,16] x, float[n,2,s,8] h, int64[n,s] index, int64[1] index1, float[9,4] wc, float[9,4] ws, float[9,2] wc2, float[9,2] ws2)
        => (float[] a, float[] b, float[] c, float[] d) { a = ms.RotaryEmbedding(x, index, wc, ws)  b = ms.RotaryEmbedding<interleaved = 1>(h, index1, wc, ws)
        c = ms.RotaryEmbedding<num_heads = 2, rotary_embedding_dim = 4, interleaved = 1>(x, index1, wc2, ws2)
        d = ms.RotaryEmbedding<num_heads = 2, rotary_embedding_dim = 4>(h, index, wc2, ws2) })"});

    // `held` is how many tokens each row of the cache holds.
    const auto grouped = [](const std::string& name, const char* batch, const char* tokens, const char* cache,
                            const char* held, const char* attributes, const char* rest, const char* type = "float") {
      row("GroupQueryAttention, " + name,
          {"GroupQueryAttention", 14,
           fmt::format(
               R"(({6}[{0},{1},128] q, {6}[{0},{1},64] k, {6}[{0},{1},64] v, {6}[{0},{1},256] qkv, {6}[{0},2,{2},32] pk, {6}[{0},2,{2},32] pv,
          int32[{0}] index, int64[{0},{1}] index2, {6}[16,16] wc, {6}[16,16] ws, {6}[16,8] wc2, {6}[16,8] ws2, {6}[4] wsink, {6}[1,4,s,t] bias)
          => ({6}[] y, {6}[] nk, {6}[] nv) <int64 i1 = {{1}}, int64 i2 = {{2}}, int32 one = {{1}}, int32 zero = {{0}}> {{
          dq = Shape(q)  dp = Shape(pk)  s64 = Gather(dq, i1)  p64 = Gather(dp, i2)  s = Cast<to = 6>(s64)  p = Cast<to = 6>(p64)
          none = Mul(index, zero)  held = {3}  all = Add(held, s)  last = Sub(all, one)  total = ReduceMax<keepdims = 0>(all)
          y, nk, nv = ms.GroupQueryAttention<num_heads = 4, kv_num_heads = 2{4}>({5}) }})",
               batch, tokens, cache, held, attributes, rest, type),
           std::string_view(type) == "float" ? 1e-4 : 2e-2});
    };
    const char* plain = "q, k, v, pk, pv, last, total";
    const char* rotary = "q, k, v, pk, pv, last, total, wc, ws";
    const char* full = "Add(none, p)";
    grouped("a prompt", "n", "s", "0", full, ", do_rotary = 1", rotary);
    grouped("a prompt with no cache", "n", "s", "0", full, "", R"(q, k, v, "", "", last, total)");
    grouped("a prompt into a buffer", "n", "s", "t", "Identity(none)", ", do_rotary = 1", rotary);
    grouped("a padded prompt", "n", "4", "0", "Sub(none, index)", ", do_rotary = 1",
            "q, k, v, pk, pv, last, s, wc, ws");
    grouped("a step", "n", "1", "p", full, ", do_rotary = 1, rotary_interleaved = 1, scale = 0.1", rotary);
    grouped("rows of several lengths", "n", "1", "t", "Add(index, one)", ", do_rotary = 1", rotary);
    grouped("a second prompt", "1", "s", "p", full, ", do_rotary = 1", rotary);
    grouped("packed, partly rotated", "1", "s", "p", full, ", do_rotary = 1",
            R"(qkv, "", "", pk, pv, last, total, wc2, ws2)");
    grouped("a window", "1", "s", "p", full, ", local_window_size = 3", plain);
    grouped("a smooth Softmax", "1", "s", "p", full, ", smooth_softmax = 1, scale = 0.02", plain);
    grouped("a cap, a bias and sinks", "1", "s", "p", full, ", softcap = 2.0",
            R"(q, k, v, pk, pv, last, total, "", "", "", bias, wsink)");
    grouped("positions in a step", "n", "1", "p", full, ", do_rotary = 1",
            "q, k, v, pk, pv, last, total, wc, ws, index2");
    grouped("positions in a prompt", "n", "s", "0", full, ", do_rotary = 1",
            "q, k, v, pk, pv, last, total, wc, ws, index2");
    grouped("float16", "1", "s", "p", full, ", do_rotary = 1, scale = 0.02", rotary, "float16");
  }
  void attention() {
    if (QByteArray(QTest::currentDataTag()).endsWith("a padded prompt"))
      QSKIP("ONNX Runtime 1.26 leaves the rows of the padding undefined");
    verifyCase();
  }
  void attentionOfTheNewestRuntime_data() { attention_data(); }
  void attentionOfTheNewestRuntime() { verifyCase(newestOnnxRuntimePath()); }

  void quantizedOperators_data() {
    addColumns();
    const std::string pairs = " QuantizeLinear DequantizeLinear DynamicQuantizeLinear";
    const std::string scales = "<float sc = {0.017}, float so = {0.093}, uint8 z = {120}, int8 zi = {0}>";
    const auto both = [&](const std::string& name, const std::string& refused, int opset, const std::string& graph) {
      row(name, {refused.c_str(), opset, graph, 1e-3});
      row(name + " as arithmetic", {(refused + pairs).c_str(), opset, graph, 1e-3});
    };
    for (const int opset : {12, 13}) {
      both(fmt::format("QLinearConv at {}", opset), "QLinearConv", opset,
           "(float[n,2,4,4] x, int8[3,2,3,3] w, float[3] wscale, int32[3] windex) => (float[] y) " + scales + R"({
          a = QuantizeLinear(x, sc, z)  b = QLinearConv<pads = [1,1,1,1]>(a, sc, z, w, wscale, zi, so, z, windex)
          c = MaxPool<kernel_shape = [2, 2]>(b)  y = DequantizeLinear(c, so, z) })");
    }
    both("QLinearMatMul", "QLinearMatMul", 12,
         "(uint8[n,4] x, uint8[4,3] w) => (uint8[] y) " + scales + "{ y = QLinearMatMul(x, sc, z, w, sc, z, so, z) }");
    both("QGemm", "QGemm", 13,
         "(uint8[n,4] x, int8[3,4] w, float[3] wscale, int8[3] wmask, int32[3] windex) => (float[] y) " + scales +
             "{ y = ms.QGemm<transB = 1, alpha = 0.5>(x, sc, z, w, wscale, wmask, windex) }");
    both("elementwise QLinear operators",
         "QLinearAdd QLinearMul QLinearSigmoid QLinearLeakyRelu QLinearConcat QLinearGlobalAveragePool", 13,
         "(uint8[n,2,3,3] x, uint8[n,2,3,3] u, float scale) => (uint8[] a, uint8[] b, uint8[] c, uint8[] d, uint8[] e, "
         "uint8[] f) " +
             scales + R"({
         a = ms.QLinearAdd(x, scale, z, u, sc, z, so, z)  b = ms.QLinearMul(x, sc, z, u, sc, z, so, z)  c = ms.QLinearSigmoid(x, sc, z, sc, z)
         d = ms.QLinearLeakyRelu<alpha = 0.2>(x, sc, z, so, z)  e = ms.QLinearConcat<axis = 1>(so, z, x, sc, z, u, so, z)
         f = ms.QLinearGlobalAveragePool<channels_last = 0>(x, sc, z, so, z) })");
    both("dynamic products", "DynamicQuantizeMatMul MatMulIntegerToFloat", 12,
         "(float[n,s,4] x, uint8[n,4] u, uint8[4,3] w, float[3] wscale, uint8[3] wz, float[3] wb) => (float[] a, "
         "float[] b) " +
             scales +
             "{ a = ms.DynamicQuantizeMatMul(x, w, wscale, wz, wb)  b = ms.MatMulIntegerToFloat(u, w, sc, wscale, z, "
             "wz, wb) }");
    row("MatMulInteger",
        {"MatMulInteger", 12,
         "(uint8[n,s,4] x, uint8[4,3] w, uint8 z, uint8[3] wz) => (int32[] y) { y = MatMulInteger(x, w, z, wz) }", 0});
    row("a long MatMulInteger",
        {"MatMulInteger", 12, "(uint8[n,300] x, uint8[300,3] w) => (int32[] y) { y = MatMulInteger(x, w) }", 0, true});
    row("ConvInteger", {"ConvInteger", 12,
                        "(uint8[n,2,4,4] x, uint8[3,2,3,3] w, uint8 z, uint8 wz) => (int32[] y) { y = ConvInteger<pads "
                        "= [1,1,1,1]>(x, w, z, wz) }",
                        0});
    row("DynamicQuantizeLinear",
        {"DynamicQuantizeLinear", 11,
         R"((float[n,s] x) => (uint8[] y, float[] k, uint8[] z, uint8[] y0, float[] k0, uint8[] z0) {
        y, k, z = DynamicQuantizeLinear(x)  zeros = Sub(x, x)  y0, k0, z0 = DynamicQuantizeLinear(zeros) })"});
    row("pairs by axis and by block",
        {"QuantizeLinear DequantizeLinear", 21,
         R"((float[n,3,s] x, float[3] scale, int8[3] z, uint8[4,6] u, float[4,2] scale2, uint8[4,2] z2, float16 scale3)
        => (int8[] q, float[] a, float[] b, float16[] c) { q = QuantizeLinear(x, scale, z)  a = DequantizeLinear<axis = -2>(q, scale, z)
        b = DequantizeLinear<block_size = 4>(u, scale2, z2)  c = DequantizeLinear(u, scale3) })",
         1e-3});
    row("ONNX Runtime's pairs",
        {"QuantizeLinear DequantizeLinear", 13,
         R"((float[n,3] x, float scale, int16 z, int8[n,3] u, float[3] scales, int8[3] zs) => (float[] a, float[] b) {
        q = ms.QuantizeLinear(x, scale, z)  a = ms.DequantizeLinear(q, scale, z)  b = ms.DequantizeLinear<axis = 1>(u, scales, zs) })"});
    row("unsigned pairs",
        {"uint8", 13, "(float[n,4] x, uint8[4,3] w) => (float[] y) " + scales + R"({ q = QuantizeLinear(x, sc, z)
        a = DequantizeLinear(q, sc, z)  b = DequantizeLinear(w, sc, z)  y = MatMul(a, b) })"});
    row("DynamicQuantizeLSTM",
        {"DynamicQuantizeLSTM", 12,
         R"((float[s,n,3] x, int8[1,3,8] w, int8[1,2,8] wr) => (float[] h) <float[1] k = {0.004}, int8[1] z = {0}> {
        "", h = ms.DynamicQuantizeLSTM<hidden_size = 2>(x, w, wr, "", "", "", "", "", k, z, k, z) })",
         5e-2, true});

    const auto blocks = [&](const std::string& name, const char* inputs, const char* node, int opsetAfter,
                            bool isGuess = false) {
      const std::string graph = fmt::format(
          "(float[n,s,40] x, {}) => (float[] y) {{ y = ms.MatMulNBits<K = 40, N = 3, block_size = 16, {} }}", inputs,
          node);
      row(name, {"MatMulNBits", 14, graph, isGuess ? 5e-2 : 1e-4, isGuess, opsetAfter});
      row(name + " as arithmetic",
          {"MatMulNBits DequantizeLinear", 14, graph, isGuess ? 5e-2 : 1e-4, isGuess, opsetAfter});
    };
    blocks("4 bits", "uint8[3,3,8] w, float[9] wscale", "bits = 4>(x, w, wscale)", 21);
    blocks("4 bits, zero points, bias", "uint8[3,3,8] w, float[9] wscale, uint8[6] wz, float[3] wb",
           "bits = 4>(x, w, wscale, wz, \"\", wb)", 21);
    blocks("8 bits", "uint8[3,3,16] w, float[9] wscale, uint8[9] wz", "bits = 8>(x, w, wscale, wz)", 21);
    blocks("2 bits", "uint8[3,3,4] w, float[9] wscale", "bits = 2>(x, w, wscale)", 14);
    blocks("rounded activations", "uint8[3,3,8] w, float[9] wscale", "bits = 4, accuracy_level = 4>(x, w, wscale)", 21,
           true);
    blocks("fed weights", "uint8[3,3,8] u, float[9] scale, uint8[6] z", "bits = 4>(x, u, scale, z)", 14);
    blocks("float zero points", "uint8[3,3,8] w, float[9] wscale, float[9] wz", "bits = 4>(x, w, wscale, wz)", 14);
    blocks("reordered", "uint8[3,3,8] w, float[9] wscale, int32[40] windex", "bits = 4>(x, w, wscale, \"\", windex)",
           14);
    row("GatherBlockQuantized",
        {"GatherBlockQuantized", 21,
         R"((int64[n,s] index, uint8[3,16] w, float[3,2] wscale, uint8[3,1] wz, int4[3,32] w4, uint4[3,32] wu) => (float[] a, float[] b, float[] c, float[] d) {
        a = ms.GatherBlockQuantized<block_size = 16>(w, index, wscale)  b = ms.GatherBlockQuantized<block_size = 16>(w, index, wscale, wz)
        c = ms.GatherBlockQuantized<block_size = 16>(w4, index, wscale)  d = ms.GatherBlockQuantized<block_size = 16>(wu, index, wscale) })"});
  }
  void quantizedOperators() { verifyCase(); }

  void leavesNoBytesBetweenLoweredNodes() {
    const ModelPtr model = modelOf(textOf(13, R"((float[n,300] x, int8[300,3] w) => (float[] y) {
        q, k, z = DynamicQuantizeLinear(x)  sums = MatMulInteger(q, w, z)  f = Cast<to = 1>(sums)  y = Mul(f, k) })"));
    const Outcome outcome = loweredUntilAccepted(model, "DynamicQuantizeLinear MatMulInteger");
    QVERIFY(outcome.model && !outcome.isGuess);
    const ShapesPtr shapes = inferShapes(*outcome.model).value();
    for (const ValueId id : outcome.model->allValues()) QVERIFY(shapes->of(id).element != ElementType::UInt8);
    verifySameOutputs(model, outcome.model, 1e-4);
  }

  void standardOperators_data() {
    addColumns();
    for (const char* type : {"int32", "int8", "uint8", "uint32"}) {
      row(fmt::format("bits of {}", type),
          {"BitwiseAnd BitwiseOr BitwiseXor BitwiseNot", 18,
           fmt::format("({0}[n,s,9] x, {0}[9] u) => ({0}[] a, {0}[] b, {0}[] c, {0}[] d) {{ a = BitwiseAnd(x, u)  b = "
                       "BitwiseOr(x, u)  c = BitwiseXor(x, u)  d = BitwiseNot(x) }}",
                       type),
           0});
    }
    for (const char* type : {"uint8", "uint32"}) {
      row(fmt::format("BitShift of {}", type),
          {"BitShift", 11,
           fmt::format(
               R"(({0}[n,9] x, {0}[9] index) => ({0}[] a, {0}[] b) {{ a = BitShift<direction = "LEFT">(x, index)  b = BitShift<direction = "RIGHT">(x, index) }})",
               type),
           0});
    }
    row("Mod", {"Mod", 13,
                "(int32[n,4] x) => (int32[] a, int32[] b) <int32[4] d = {7, -7, 1, -1000}> { a = Mod(x, d)  b = "
                "Mod<fmod = 1>(x, d) }",
                0});
    row("logic",
        {"Xor IsNaN IsInf", 13,
         R"((bool[n,9] u, bool[9] v, float[n,9] x, float[n,9] mask, float[n,9] mask2) => (bool[] a, bool[] b, bool[] c, bool[] d) {
        a = Xor(u, v)  m = Mul(x, mask)  r = Div(m, mask2)  b = IsNaN(r)  c = IsInf(r)  d = IsInf<detect_positive = 0>(r) })",
         0});
    row("norms", {"GlobalLpPool LpNormalization MeanVarianceNormalization InstanceNormalization", 13,
                  R"((float[n,3,s,4] x, float[3,1,1] mask, float[3] w, float[3] wb)
        => (float[] a, float[] b, float[] c, float[] d, float[] e, float[] f) { a = GlobalLpPool(x)  b = GlobalLpPool<p = 3>(x)  m = Mul(x, mask)
        c = LpNormalization(m)  d = LpNormalization<p = 1, axis = 1>(x)  e = MeanVarianceNormalization(x)  f = InstanceNormalization(x, w, wb) })"});
    row("sums",
        {"Sum Mean ReduceLogSumExp", 18,
         R"((float[n,s,4] x, float[4] w) => (float[] a, float[] b, float[] c, float[] d) <float k = {900}, int64[1] axes = {-1}> {
        a = Sum(x)  b = Mean(x, w, x)  m = Mul(x, k)  c = ReduceLogSumExp<keepdims = 0>(m, axes)  d = ReduceLogSumExp(x) })"});
    row("Trilu", {"Trilu", 14,
                  "(float[n,s,t] x, int64 index, bool[t,t] u) => (float[] a, float[] b, bool[] c) { a = Trilu(x)  b = "
                  "Trilu<upper = 0>(x, index)  c = Trilu(u, index) }"});
    row("OneHot", {"OneHot", 11,
                   R"((int64[n,s] index, float[2] w) => (float[] a, float[] b) <int64 depth = {4}, int64 two = {2}> {
        i = Sub(index, two)  a = OneHot(i, depth, w)  b = OneHot<axis = 1>(index, two, w) })"});
    row("ReverseSequence",
        {"ReverseSequence", 13,
         R"((float[t,n,2] x, float[n,t] u, int64[n] index) => (float[] a, float[] b) <int64 two = {2}> {
        l = Add(index, two)  a = ReverseSequence(x, l)  b = ReverseSequence<time_axis = 1, batch_axis = 0>(u, l) })"});
    row("Col2Im",
        {"Col2Im", 18, R"((float[n,12,15] x) => (float[] y) <int64[2] image = {6, 7}, int64[2] block = {2, 3}> {
        y = Col2Im<strides = [2, 1], dilations = [1, 2], pads = [1, 1, 0, 1]>(x, image, block) })"});
    row("Einsum",
        {"Einsum", 12,
         R"((float[n,s,3,4] x, float[n,t,3,4] u, float[4] v) => (float[] a, float[] b, float[] c, float[] d, float[] e, float[] f, float[] h) {
        a = Einsum<equation = "bqhd,bkhd->bhqk">(x, u)  b = Einsum<equation = "bqhd, bkhd -> kq">(x, u)  c = Einsum<equation = "...d,d->...">(x, v)
        d = Einsum<equation = "i,j->ji">(v, v)  e = Einsum<equation = "abcd->db">(x)  f = Einsum<equation = "zqhd,zahd">(x, u)  h = Einsum<equation = "i,i">(v, v) })"});
  }
  void standardOperators() { verifyCase(); }

  void elementTypes_data() {
    addColumns();
    row("float16", {"float16", 13,
                    "(float16[n,4] x, float16[4,3] w) => (float16[] y, int64[] i) { a = MatMul(x, w)  y = Softmax(a)  "
                    "i = ArgMax(x) }",
                    1e-2});
    row("small integers that overflow",
        {"int8", 14, "(int8[n,9] x, int8[9] w) => (int8[] y) { a = Mul(x, w)  b = Abs(a)  y = Max(b, x) }", 0});
    row("bool", {"bool", 13, "(bool[n,4] x) => (bool[] y) { a = Transpose(x)  y = Concat<axis = 0>(a, a) }", 0});
    row("MaxPool", {"uint8", 12, "(uint8[n,1,4,4] x) => (uint8[] y) { y = MaxPool<kernel_shape = [2, 2]>(x) }", 0});
    row("a constant",
        {"Cast", 13, "(float[n,40] x, int8[40,40] w) => (float[] y) { f = Cast<to = 1>(w)  y = MatMul(x, f) }"});
    row("int64",
        {"int64", 13,
         "(int64[n,4] index, float[9,2] w) => (float[] y, int64[] a) { a = Add(index, index)  y = Gather(w, a) }", 0,
         true});
    row("float64", {"float64", 13, "(double[n,4] x, double[4,3] w) => (double[] y) { a = MatMul(x, w)  y = Tanh(a) }",
                    1e-4, true});
  }
  void elementTypes() { verifyCase(); }

  void masks_data() {
    addColumns();
    const auto masked = [](const char* name, const char* mask, const char* body) {
      row(name, {"NonZero", 17,
                 fmt::format(R"((float[n,t] x, float[n,t,2] u, float[40] v) => (float[] y)
          <float low = {{-0.5}}, float high = {{9}}, int64[1] first = {{0}}, int64[1] flat = {{-1}}> {{
          m = Greater(x, {})  nz = NonZero(m)  i = Transpose<perm = [1, 0]>(nz)  {} }})",
                             mask, body)});
    };
    const char* scattering = "d = Shape(i)  c = Gather(d, first)  r = Slice(v, first, c)  y = ScatterND(x, i, r)";
    masked("a sum", "low", "g = GatherND(x, i)  e = Exp(g)  y = ReduceSum<keepdims = 0>(e)");
    masked("a sum of nothing", "high", "g = GatherND(x, i)  y = ReduceSum<keepdims = 0>(g)");
    masked("a mean of rows", "low", "g = GatherND(u, i)  y = ReduceMean<axes = [0]>(g)");
    masked("a maximum", "low", "g = GatherND(u, i)  y = ReduceMax(g)");
    masked("an update through Expand", "low",
           R"(g = GatherND(x, i)  a = Exp(g)  f = Reshape(m, flat)  w = Cast<to = 7>(f)  c = ReduceSum(w)
        e = Expand(a, c)  r = Reshape(e, flat)  y = ScatterND(x, i, r))");
    masked("an update of rows", "low",
           R"(g = GatherND(u, i)  a = Exp(g)  du = Shape(u)  m3 = Unsqueeze(m, flat)  e = Expand(m3, du)
        nz2 = NonZero(e)  j = Transpose(nz2)  r = Reshape(a, flat)  y = ScatterND(u, j, r))");
    row("indices that are broadcast",
        {"NonZero", 18, R"((float[t,3] x, bool[t] m) => (float[] y) <int64[1] last = {-1}> {
        nz = NonZero(m)  i = Transpose(nz)  a = Squeeze(i, last)  b = Max(a)  d = Shape<start = 0>(b)  e = Expand(a, d)
        j = Unsqueeze(e, last)  g = GatherND(x, j)  y = ReduceSum(g) })"});
    masked("masked_scatter", "low", scattering);
    masked("masked_scatter of nothing", "high", scattering);
    masked("an update in place", "low",
           R"(g = GatherND(x, i)  a = Mul(g, high)  dx = Shape(x)  e = Expand(m, dx)  nz2 = NonZero(e)
        j = Transpose<perm = [1, 0]>(nz2)  f = Reshape(a, flat)  d = Shape(j)  c = Gather(d, first)  r = Slice(f, first, c, first)  y = ScatterND(x, j, r))");
  }
  void masks() { verifyCase(); }

  void machineLearning_data() {
    addColumns();
    row("preprocessing", {"Scaler Normalizer Binarizer Imputer ArrayFeatureExtractor FeatureVectorizer OneHotEncoder",
                          12, R"((float[n,3] x, int64[n,1] index, float[n,3] mask)
        => (float[] a, float[] b, float[] c, float[] d, float[] e, float[] f, float[] h) <int64[2] pick = {2, 0}> {
        a = ml.Scaler<offset = [1.0, 2.0, 3.0], scale = [0.5, 2.0, -1.0]>(x)  b = ml.Normalizer<norm = "MAX">(x)  c = ml.Normalizer<norm = "L1">(mask)
        d = ml.Normalizer<norm = "L2">(x)  e = ml.Binarizer<threshold = 0.3>(x)  r = Div(mask, mask)
        f = ml.Imputer<imputed_value_floats = [4.0, 5.0, 6.0], replaced_value_float = nan>(r)
        p = ml.ArrayFeatureExtractor(x, pick)  o = ml.OneHotEncoder<cats_int64s = [2, 0]>(index)  h = ml.FeatureVectorizer<inputdimensions = [2, 2]>(p, o) })"});
    row("linear models",
        {"LinearRegressor LinearClassifier", 12, R"((float[t,2] x) => (float[] a, int64[] l, float[] b) {
        a = ml.LinearRegressor<coefficients = [1.0, 2.0, 3.0, 4.0], intercepts = [0.5, 1.0], targets = 2>(x)
        l, b = ml.LinearClassifier<coefficients = [1.0, 2.0, -3.0, 4.0, 0.0, -1.0], intercepts = [0.5, 1.0, 0.0], classlabels_ints = [7, 8, 3], post_transform = "SOFTMAX">(x) })"});
    // The features have NaNs, and values that equal a threshold.
    const auto trees = [](const std::string& name, const char* mode, bool classifies, const char* attributes) {
      row(name, {"TreeEnsembleRegressor TreeEnsembleClassifier", 12,
                 fmt::format(R"((float[40,2] index, float[40,2] mask) => ({1}float[] y) {{
          m = Mul(index, mask)  x = Div(m, mask)  {2}y = ml.TreeEnsemble{3}<nodes_treeids = [0,0,0,0,0,1,1,1], nodes_nodeids = [0,1,2,3,4,0,1,2],
          nodes_modes = ["{0}","LEAF","{0}","LEAF","LEAF","{0}","LEAF","LEAF"], nodes_featureids = [0,0,1,0,0,1,0,0],
          nodes_values = [1.0,0.0,1.0,0.0,0.0,0.5,0.0,0.0], nodes_truenodeids = [1,0,3,0,0,1,0,0], nodes_falsenodeids = [2,0,4,0,0,2,0,0],
          nodes_missing_value_tracks_true = [0,0,1,0,0,0,0,0], {4}_treeids = [0,0,0,1,1], {4}_nodeids = [1,3,4,1,2], {5}>(x) }})",
                             mode, classifies ? "int64[] l, " : "", classifies ? "l, " : "",
                             classifies ? "Classifier" : "Regressor", classifies ? "class" : "target", attributes)});
    };
    trees("a sum of trees", "BRANCH_LEQ", false,
          "n_targets = 1, target_ids = [0,0,0,0,0], target_weights = [1.0,2.0,4.0,8.0,16.0], base_values = [0.5]");
    trees(
        "a mean of trees", "BRANCH_LT", false,
        R"(n_targets = 2, target_ids = [0,1,0,1,0], target_weights = [1.0,2.0,4.0,8.0,16.0], aggregate_function = "AVERAGE")");
    trees(
        "three classes", "BRANCH_GTE", true,
        R"(classlabels_int64s = [5,6,9], class_ids = [0,1,2,1,0], class_weights = [1.0,2.0,4.0,0.5,1.7], post_transform = "SOFTMAX")");
    trees("a probability", "BRANCH_LEQ", true,
          "classlabels_int64s = [0,1], class_ids = [0,0,0,0,0], class_weights = [0.1,0.3,0.45,0.0,0.35]");
    trees(
        "a margin", "BRANCH_LT", true,
        R"(classlabels_int64s = [0,1], class_ids = [0,0,0,0,0], class_weights = [-1.0,0.3,0.45,-0.6,0.35], base_values = [0.1], post_transform = "LOGISTIC")");
  }
  // ONNX Runtime 1.26 takes a probability for a margin, unlike 1.24 and 1.32.
  void machineLearning() { verifyCase(newestOnnxRuntimePath()); }

  void refusesWhatItDoesNotHandle_data() {
    addColumns();
    row("an unknown attribute", {"Gelu", 13, "(float[n] x) => (float[] y) { y = ms.Gelu<novel = 1>(x) }"});
    row("an unknown input", {"QuickGelu", 13, "(float[n] x) => (float[] y) { y = ms.QuickGelu(x, x) }"});
    row("an unknown output",
        {"MultiHeadAttention", 13,
         R"((float[n,s,8] x) => (float[] y, float[] qk) { y, k, v, qk = ms.MultiHeadAttention<num_heads = 2>(x, x, x) })"});
    row("a selection that is an output",
        {"NonZero", 13, "(float[n] x) => (float[] y) { a = NonZero(x)  i = Transpose(a)  y = GatherND(x, i) }"});
    row("a selection that another mask writes back",
        {"NonZero", 13, R"((float[n] x, bool[n] m) => (float[] y) { a = NonZero(m)  i = Transpose(a)
        g = GatherND(x, i)  k = Not(m)  b = NonZero(k)  j = Transpose(b)  y = ScatterND(x, j, g) })"});
    row("a diagonal", {"Einsum", 13, R"((float[n,n] x) => (float[] y) { y = Einsum<equation = "ii->i">(x) })"});
    row("a constant that int32 cannot hold",
        {"int64", 13, "(int64[n] x) => (int64[] y) <int64 big = {5000000001}> { y = Add(x, big) }"});
  }
  void refusesWhatItDoesNotHandle() {
    QFETCH(QString, refused);
    QFETCH(QString, text);
    QVERIFY(!loweredUntilAccepted(modelOf(text), refused).model);
  }

  void touchesOnlyTheGivenNodes() {
    const ModelPtr model = modelOf(textOf(13, R"((float[n] x) => (float[] y) {
        [first] a = ms.Gelu(x)  [odd] b = ms.Gelu<novel = 1>(a)  [last] y = ms.Gelu(b) })"));
    const std::vector nodes{nodeNamed(*model, "first"), nodeNamed(*model, "odd")};
    const ModelPtr lowered = lower(model, inferShapes(*model).value(), lowerings().front(), nodes).value();
    QVERIFY(!lowered->findNode("first") && lowered->findNode("odd") && lowered->findNode("last"));
    QCOMPARE(lowered->opset("com.microsoft"), 1);
    for (const ValueId id : lowered->allValues()) QVERIFY(!lowered->uses(id).empty() || lowered->isGraphOutput(id));
  }
};

REGISTER_TEST(LoweringTest)

}  // namespace onnxscope

#include "lowering_test.moc"

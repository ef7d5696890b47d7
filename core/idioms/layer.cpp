#include <algorithm>

#include "core/idioms/collector.h"
#include "core/idioms/formulas.h"
#include "core/ops/ops.h"

namespace onnxscope::idioms {
namespace {

constexpr size_t mostScalesInRow = 3;
constexpr int mostStepsInExcitation = 12;

bool hasOneDataInput(const LooseGraph& graph, const Node& node) {
  return std::ranges::count_if(node.inputs, [&](ValueId input) { return input && !graph.isConstant(input); }) == 1;
}

// Appends the next node if it is one of these operators, and all its other operands are weights.
bool appendIf(const Collector& collector, Draft& draft, std::initializer_list<std::string_view> operators) {
  const Node* next = collector.freeAfter(*draft.last);
  if (!next || !ops::isAnyOf(*next, operators) || !hasOneDataInput(collector.graph, *next)) return false;
  draft.append(*next);
  return true;
}

void appendScales(const Collector& collector, Draft& draft) {
  size_t count = 0;
  while (count < mostScalesInRow && appendIf(collector, draft, {"Mul", "Add"})) ++count;
}

// Takes in the nodes that turn a product of integers into real numbers.
void appendRescaling(const Collector& collector, Draft& draft) {
  static const rewrite::formulas::IntegerProduct formula;
  const Node* cast = collector.freeAfter(*draft.last);
  const Node* scaled = cast ? collector.freeAfter(*cast) : nullptr;
  const auto found = scaled ? rewrite::match(formula.whole, collector.graph, *scaled) : std::nullopt;
  if (!found) return;
  draft.nodes = found->nodes;
  draft.last = scaled;
}

void findLinear(Collector& collector, const Node& product) {
  Draft draft{IdiomKind::Linear, "Linear", &product, &product, {product.id}};
  if (product.is("MatMulInteger")) appendRescaling(collector, draft);
  // Gemm takes only matrices, so the other axes are folded before it and restored after it.
  const Node* folding = collector.freeBefore(product, 0);
  const Node* restoring = collector.freeAfter(product);
  if (folding && restoring && folding->is("Reshape") && restoring->is("Reshape")) {
    draft.nodes.push_back(folding->id);
    draft.append(*restoring);
  }
  if (!product.is("Gemm") || !product.input(2)) appendIf(collector, draft, {"Add"});
  collector.add(std::move(draft));
}

void findConvolution(Collector& collector, const Node& convolution) {
  Draft draft{IdiomKind::Convolution, convolution.opType, &convolution, &convolution, {convolution.id}};
  if (convolution.is("ConvInteger")) appendRescaling(collector, draft);
  if (const Node* pad = collector.freeBefore(convolution, 0); pad && pad->is("Pad")) draft.nodes.push_back(pad->id);
  appendScales(collector, draft);
  if (appendIf(collector, draft, {"BatchNormalization", "InstanceNormalization", "GroupNormalization"})) {
    draft.title += " + " + draft.last->opType.substr(0, draft.last->opType.find("alization"));
    appendScales(collector, draft);
  }
  if (const std::string activation = collector.appendActivation(draft); !activation.empty()) {
    draft.title += " + " + activation;
    appendScales(collector, draft);
  }
  collector.add(std::move(draft));
}

}  // namespace

void findLayer(Collector& collector, const Node& node) {
  if (ops::isAnyOf(node, {"Conv", "ConvTranspose", "ConvInteger"})) findConvolution(collector, node);
  const bool multiplies = ops::isAnyOf(node, {"MatMul", "Gemm", "MatMulInteger"}) || node.opType == "MatMulNBits";
  if (multiplies && collector.graph.isConstant(node.input(1))) findLinear(collector, node);
}

// The mean of each channel goes through small layers and a sigmoid, and scales the channel.
void findSqueezeExcitation(Collector& collector, const Node& pool) {
  if (!pool.is("GlobalAveragePool") && !pool.is("ReduceMean")) return;
  const LooseGraph& graph = collector.graph;
  Draft draft{IdiomKind::SqueezeExcitation, "Squeeze-excite", &pool, &pool, {pool.id}};
  bool hasLayer = false;
  bool isGate = false;
  for (int step = 0; step < mostStepsInExcitation; ++step) {
    if (const std::string activation = collector.appendActivation(draft); !activation.empty()) {
      isGate = activation.ends_with("Sigmoid");
      continue;
    }
    const Node* next = collector.freeAfter(*draft.last);
    if (!next) return;
    draft.append(*next);
    hasLayer = hasLayer || ops::categoryOf(next->opType) == ops::Category::Layer;
    if (hasOneDataInput(graph, *next) || ops::has(*next, ops::View)) continue;
    const auto isPooled = [&](ValueId input) { return graph.source(input) == graph.source(pool.input(0)); };
    if (hasLayer && isGate && next->is("Mul") && std::ranges::any_of(next->inputs, isPooled)) {
      collector.add(std::move(draft));
    }
    return;
  }
}

}  // namespace onnxscope::idioms

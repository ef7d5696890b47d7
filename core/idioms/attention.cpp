// Exporters scale, mask and reshape the scores in every order, so attention is found by walking out from its Softmax.

#include <algorithm>

#include "core/idioms/collector.h"
#include "core/idioms/formulas.h"
#include "core/ops/ops.h"

namespace onnxscope::idioms {
namespace {

constexpr size_t mostStepsAroundSoftmax = 10;
constexpr int mostPreparingSteps = 4;

bool multipliesData(const LooseGraph& graph, const Node& node) {
  const bool multiplies = ops::isAnyOf(node, {"MatMul", "Einsum"}) || node.opType == "FusedMatMul";
  return multiplies && graph.isData(node.input(0)) && graph.isData(node.input(1));
}

bool adjustsScores(const Node& node) {
  return ops::has(node, ops::View) ||
         ops::isAnyOf(node, {"Add", "Sub", "Mul", "Div", "Where", "Max", "Clip", "Tanh", "Dropout", "IsNaN"});
}

// Adds the way back from a node to the product of queries and keys, and returns that product.
const Node* walkToScores(const Collector& collector, const Node& node, std::vector<NodeId>& way, int& triesLeft) {
  for (size_t slot = 0; slot < node.inputs.size() && way.size() < mostStepsAroundSoftmax && triesLeft > 0; ++slot) {
    const Node* previous = collector.freeBefore(node, slot);
    if (!previous) continue;
    --triesLeft;
    way.push_back(previous->id);
    if (multipliesData(collector.graph, *previous)) return previous;
    if (adjustsScores(*previous)) {
      if (const Node* product = walkToScores(collector, *previous, way, triesLeft)) return product;
    }
    way.pop_back();
  }
  return nullptr;
}

// Adds all from the Softmax to the product with the values. PyTorch reads the weights twice, to replace NaN.
bool walkToValues(const Collector& collector, Draft& draft) {
  std::vector<const Node*> reached{draft.main};
  for (size_t next = 0; next < reached.size(); ++next) {
    if (reached.size() > mostStepsAroundSoftmax) return false;
    if (reached[next] == draft.last) continue;
    for (const Node* reader : collector.graph.readers(reached[next]->output(0))) {
      if (std::ranges::count(reached, reader) > 0) continue;
      const bool isProduct = !draft.last && multipliesData(collector.graph, *reader);
      if (!collector.isFree(*reader) || !(isProduct || adjustsScores(*reader))) return false;
      if (isProduct) draft.last = reader;
      reached.push_back(reader);
    }
  }
  for (const Node* node : reached) draft.nodes.push_back(node->id);
  return draft.last != nullptr;
}

// Adds the nodes that only scale or turn one operand, or cut a mask to size.
void addPreparation(const Collector& collector, const Node& reader, size_t slot, Draft& draft) {
  const LooseGraph& graph = collector.graph;
  const Node* node = collector.freeBefore(reader, slot);
  for (int step = 0; node && step < mostPreparingSteps; ++step) {
    const auto isData = [&](ValueId value) { return graph.isData(value); };
    const bool prepares = ops::has(*node, ops::Rearranges | ops::Casts) ||
                          ops::isAnyOf(*node, {"Mul", "Div", "Where", "Not", "Equal", "Expand"}) ||
                          (node->is("Slice") && !multipliesData(graph, reader));
    if (!prepares || std::ranges::count_if(node->inputs, isData) != 1) return;
    draft.nodes.push_back(node->id);
    node = collector.freeBefore(*node, std::ranges::find_if(node->inputs, isData) - node->inputs.begin());
  }
}

bool hasRankOrUnknown(const LooseGraph& graph, ValueId value, size_t rank) {
  return graph.rank(value).value_or(rank) == rank;
}

// Some exporters fold the heads into the batch.
bool isReshapeOfRanks(const LooseGraph& graph, const Node* node, size_t from, size_t to) {
  return node && node->is("Reshape") && hasRankOrUnknown(graph, node->input(0), from) &&
         hasRankOrUnknown(graph, node->output(0), to);
}

void findSplitOrMerge(Collector& collector, const Node& transpose) {
  const LooseGraph& graph = collector.graph;
  const Dims order = transpose.intsAttribute("perm").value_or(Dims());
  const bool swapsHeads = order == Dims{0, 2, 1, 3};
  const Node* before = collector.freeBefore(transpose, 0);
  const Node* after = collector.freeAfter(transpose);
  const bool splitsAllThree = order == Dims{2, 0, 3, 1, 4} && isReshapeOfRanks(graph, before, 3, 5);
  if (!swapsHeads && !splitsAllThree && order != Dims{0, 2, 3, 1}) return;
  const bool isAfterReshape = splitsAllThree || isReshapeOfRanks(graph, before, 3, 4);
  const bool isBeforeReshape = isReshapeOfRanks(graph, after, 4, 3) || isReshapeOfRanks(graph, after, 4, 2);
  const Node* source = isAfterReshape ? graph.before(*before, 0) : nullptr;
  const bool merges = swapsHeads && isBeforeReshape && (!isAfterReshape || (source && multipliesData(graph, *source)));
  if (!merges && !isAfterReshape) return;
  Draft draft{merges ? IdiomKind::MergeHeads : IdiomKind::SplitHeads, merges ? "Merge heads" : "Split heads",
              &transpose};
  if (isAfterReshape) draft.append(*before);
  draft.append(transpose);
  if (isBeforeReshape) draft.append(*after);
  collector.add(std::move(draft));
}

void findRepetition(Collector& collector, const Node& expand) {
  static const rewrite::formulas::RepeatedHeads formula;
  const Node* last = collector.freeAfter(expand);
  if (!isReshapeOfRanks(collector.graph, last, 5, 4)) return;
  std::optional<rewrite::Match> found = rewrite::match(formula.whole, collector.graph, *last);
  if (found) collector.add({IdiomKind::RepeatHeads, "Repeat heads", &expand, last, std::move(found->nodes)});
}

}  // namespace

void findHeads(Collector& collector, const Node& node) {
  if (node.is("Transpose")) findSplitOrMerge(collector, node);
  if (node.is("Expand") || node.is("Tile")) findRepetition(collector, node);
}

void findAttention(Collector& collector, const Node& softmax) {
  if (!softmax.is("Softmax")) return;
  // Along another axis than the keys', it is more likely a fault that a card would hide.
  const int64_t axis = softmax.intAttribute("axis").value_or(-1);
  const std::optional<size_t> rank = collector.graph.rank(softmax.input(0));
  if (axis != -1 && (axis < 0 || (rank && axis + 1 != static_cast<int64_t>(*rank)))) return;
  Draft draft{IdiomKind::Attention, "Attention", &softmax};
  int triesLeft = 4 * mostStepsAroundSoftmax;
  if (!walkToScores(collector, softmax, draft.nodes, triesLeft) || !walkToValues(collector, draft)) return;
  for (const NodeId id : std::vector(draft.nodes)) {
    const Node& node = collector.model.node(id);
    for (size_t slot = 0; slot < node.inputs.size(); ++slot) addPreparation(collector, node, slot, draft);
  }
  collector.add(std::move(draft));
}

}  // namespace onnxscope::idioms

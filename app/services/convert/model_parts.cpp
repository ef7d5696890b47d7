#include "app/services/convert/model_parts.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "core/model/editor.h"
#include "core/model/traversal.h"
#include "core/ops/ops.h"
#include "providers/api/node_model.h"

namespace onnxscope::convert {
namespace {

// A runtime holds a weight up to three times while it loads a model.
constexpr int64_t mostBytesUncut = int64_t{768} << 20;
constexpr int64_t mostBytesOfPart = int64_t{256} << 20;

// Runtimes on a CPU widen most weights to float32.
int64_t loadedBytes(const WeightPtr& weight) { return weight ? weight->count() * 4 : 0; }

int64_t bytesInSubgraphs(const Model& model, const Node& node) {
  int64_t bytes = 0;
  for (const GraphId id : node.subgraphs()) {
    for (const ValueId value : model.graph(id).initializers) bytes += loadedBytes(model.value(value).weight);
    for (const NodeId inner : model.graph(id).nodes) bytes += bytesInSubgraphs(model, model.node(inner));
  }
  return bytes;
}

class PartCutter {
 public:
  PartCutter(const Model& model, const std::map<ValueId, int64_t>& watchedBytes)
      : model_(model), watchedBytes_(watchedBytes), constantBytes_(model.valueSlots(), -1) {
    for (const ValueId id : model.mainGraph().initializers)
      if (model.constant(id)) constantBytes_[id.index] = loadedBytes(model.constant(id));
  }

  std::vector<ModelPart> cut() {
    std::vector<std::pair<NodeId, int64_t>> costs;
    int64_t total = 0;
    for (const NodeId id : model_.sortedNodes(model_.mainGraph().id)) {
      if (noteIfConstant(model_.node(id))) continue;
      total += costs.emplace_back(id, bytesOf(model_.node(id))).second;
    }
    std::vector<ModelPart> parts(1);
    int64_t bytes = 0;
    for (const auto& [id, cost] : costs) {
      if (total > mostBytesUncut && bytes > 0 && cost > 0 && bytes + cost > mostBytesOfPart) {
        parts.emplace_back();
        bytes = 0;
      }
      parts.back().nodes.push_back(id);
      bytes += cost;
    }
    for (ModelPart& part : parts) findReads(part, &part == &parts.back());
    findResults(parts);
    return parts;
  }

 private:
  bool isConstant(ValueId id) const { return !id || constantBytes_[id.index] >= 0; }

  bool noteIfConstant(const Node& node) {
    const bool readsConstants = std::ranges::all_of(node.inputs, [&](ValueId id) { return isConstant(id); });
    if (!readsConstants || !node.subgraphs().empty() || ops::isRandom(model_, node)) return false;
    int64_t bytes = node.output(0) ? loadedBytes(model_.storedData(node.output(0))) : 0;
    for (const ValueId input : node.inputs) bytes = std::max(bytes, input ? constantBytes_[input.index] : 0);
    for (const ValueId output : node.outputs)
      if (output) constantBytes_[output.index] = bytes;
    return true;
  }

  int64_t bytesOf(const Node& node) const {
    int64_t bytes = bytesInSubgraphs(model_, node);
    for (const ValueId read : valuesReadBy(model_, node.id))
      if (read) bytes += std::max<int64_t>(constantBytes_[read.index], 0);
    for (const ValueId output : node.outputs)
      if (const auto watched = watchedBytes_.find(output); watched != watchedBytes_.end()) bytes += watched->second;
    return bytes;
  }

  void findReads(ModelPart& part, bool isLast) const {
    std::set<ValueId> seen;
    std::vector<ValueId> pending;
    const auto take = [&](NodeId id) {
      seen.insert(model_.node(id).outputs.begin(), model_.node(id).outputs.end());
      std::ranges::copy(valuesReadBy(model_, id), std::back_inserter(pending));
    };
    std::ranges::for_each(part.nodes, take);
    if (isLast) {
      const auto isComputedNowhere = [&](ValueId id) { return isConstant(id) || !model_.producer(id); };
      std::ranges::copy_if(model_.mainGraph().outputs, std::back_inserter(part.gives), isComputedNowhere);
      pending.insert(pending.end(), part.gives.begin(), part.gives.end());
    }
    while (!pending.empty()) {
      const ValueId read = pending.back();
      pending.pop_back();
      if (!read || !seen.insert(read).second) continue;
      if (isConstant(read) && model_.producer(read)) {
        part.nodes.push_back(model_.producer(read));
        take(part.nodes.back());
      } else {
        part.reads.push_back(read);
      }
    }
  }

  void findResults(std::vector<ModelPart>& parts) const {
    std::set<ValueId> needed(model_.mainGraph().outputs.begin(), model_.mainGraph().outputs.end());
    for (ModelPart& part : parts | std::views::reverse) {
      for (const NodeId id : part.nodes) {
        for (const ValueId output : model_.node(id).outputs) {
          const bool isPassedOn = !isConstant(output) && needed.contains(output);
          const bool isWatched = watchedBytes_.contains(output) && std::ranges::count(part.gives, output) == 0;
          if (isPassedOn || isWatched) part.gives.push_back(output);
          if (isWatched && !needed.contains(output)) part.spent.push_back(output);
        }
      }
      for (const ValueId read : part.reads)
        if (needed.insert(read).second) part.spent.push_back(read);
    }
  }

  const Model& model_;
  const std::map<ValueId, int64_t>& watchedBytes_;
  std::vector<int64_t> constantBytes_;  // By value: of the weight that it follows from, or -1 if it needs a feed.
};

}  // namespace

std::vector<ModelPart> cutIntoParts(const Model& model, const std::map<ValueId, int64_t>& watchedBytes) {
  return PartCutter(model, watchedBytes).cut();
}

ModelPtr modelOfPart(const ModelPtr& model, const ModelPart& part, const NamedData& live) {
  ModelEditor editor(model);
  Graph& graph = editor.mainGraph();
  const std::set<NodeId> nodes(part.nodes.begin(), part.nodes.end());
  graph.nodes.clear();
  std::ranges::copy_if(model->sortedNodes(graph.id), std::back_inserter(graph.nodes),
                       [&](NodeId id) { return nodes.contains(id); });
  graph.inputs.clear();
  graph.initializers.clear();
  graph.outputs = part.gives;
  for (const ValueId read : part.reads) {
    const Value& value = model->value(read);
    if (value.weight) graph.initializers.push_back(read);
    if (!value.weight || model->isGraphInput(read)) graph.inputs.push_back(read);
    const auto given = live.find(value.name);
    if (!model->producer(read) || given == live.end()) continue;
    DeclaredType type = typeOf(given->second, true);
    if (type.shape) type.shape->assign(type.shape->size(), {});
    editor.value(read).declared = std::move(type);
  }
  return editor.finish();
}

}  // namespace onnxscope::convert

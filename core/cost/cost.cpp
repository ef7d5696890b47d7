#include "core/cost/cost.h"

#include <algorithm>
#include <unordered_map>

#include "core/base/cancelling.h"
#include "core/base/guarded.h"
#include "core/base/limits.h"
#include "core/feeds/decoding/cache_pairs.h"
#include "core/ops/boundary.h"
#include "core/ops/ops.h"
#include "core/ops/parameters.h"
#include "core/shapes/multiply_adds.h"

namespace onnxscope {
namespace {

// The one axis on which a cache's next state differs from the state that is fed.
std::optional<int> growingAxis(const ValueShape& fed, const ValueShape& next) {
  if (!fed.shape || !next.shape || fed.shape->size() != next.shape->size()) return {};
  std::vector<int> differing;
  std::vector<int> unknown;
  for (int axis = 0; axis < std::ssize(*fed.shape); ++axis) {
    const Expr& before = (*fed.shape)[axis].expr;
    const Expr& after = (*next.shape)[axis].expr;
    if (before.constant() || before == after) continue;
    std::vector<int>& axes = after.isKnown() ? differing : unknown;
    axes.push_back(axis);
  }
  if (differing.empty()) differing = unknown;
  return differing.size() == 1 ? std::optional(differing.front()) : std::nullopt;
}

class CostCounter {
 public:
  CostCounter(ModelCost& cost, const Shapes& sized, const Progress& progress)
      : cost_(cost),
        model_(*cost.model),
        shapes_(sized),
        progress_(progress),
        varying_(ops::varyingValues(model_)),
        written_(model_.valueSlots()) {}

  void count() {
    cost_.nodes.resize(model_.nodeSlots());
    const GraphCost& main = graphCost(model_.mainGraph().id, 0);
    cost_.total = main.total;
    cost_.peak = main.peak;
    std::ranges::stable_sort(cost_.peak.tensors, std::greater(), [this](ValueId id) { return written_[id.index]; });
    countParameters();
    countCache();
  }

 private:
  struct GraphCost {
    Cost total;
    PeakMemory peak;
  };

  // The steps of its graph during which a buffer is held.
  struct Lifetime {
    ValueId buffer;
    size_t first;
    size_t last;
  };

  std::optional<double> bytesOf(ValueId value, int withoutAxis = -1) const {
    const ValueShape& shape = shapes_.of(value);
    if (shape.kind != ValueKind::Tensor || !shape.shape || bitWidth(shape.element) == 0) return {};
    double bytes = bitWidth(shape.element) / 8.0;
    for (int axis = 0; axis < std::ssize(*shape.shape); ++axis) {
      const std::optional<int64_t> size = axis == withoutAxis ? 1 : (*shape.shape)[axis].expr.evaluate(cost_.sizes);
      if (!size || *size < 0) return {};
      bytes *= static_cast<double>(*size);
    }
    return bytes;
  }

  void write(ValueId value, Cost& cost) {
    const std::optional<double> bytes = bytesOf(value);
    written_[value.index] = bytes.value_or(0);
    cost.activationBytes += bytes.value_or(0);
    cost.unsizedTensors += bytes ? 0 : 1;
  }

  // Inference describes a function's body as at its first call, which says nothing of a call with other shapes.
  bool isDescribed(const Node& call, GraphId function) const {
    const std::vector<ValueId>& formals = model_.graph(function).inputs;
    for (size_t slot = 0; slot < formals.size(); ++slot) {
      const ValueId actual = call.input(slot);
      if (actual && formals[slot] && shapeText(shapes_.of(actual)) != shapeText(shapes_.of(formals[slot])))
        return false;
    }
    return true;
  }

  GraphId bodyToCount(const Node& node, int depth) {
    if (depth >= limits::callNesting) return {};
    if (const GraphId function = model_.functionOf(node)) return isDescribed(node, function) ? function : GraphId{};
    if (node.is("If") && node.input(0)) {
      const auto& condition = shapes_.of(node.input(0)).elements;
      const auto holds =
          condition && !condition->empty() ? condition->front().expr.evaluate(cost_.sizes) : std::nullopt;
      if (holds) return node.graphAttribute(*holds != 0 ? "then_branch" : "else_branch");
    }
    const std::vector<GraphId> bodies = node.subgraphs();
    const auto expense = [&](GraphId body) {
      const Cost& total = graphCost(body, depth + 1).total;
      return std::pair(total.multiplyAdds, total.activationBytes);
    };
    return bodies.empty() ? GraphId{} : std::ranges::max(bodies, {}, expense);
  }

  Cost nodeCost(const Node& node, int depth) {
    Cost cost;
    if (std::ranges::none_of(node.outputs, [this](ValueId id) { return id && varying_[id.index]; })) return cost;
    for (const ValueId output : node.outputs) {
      if (output && !ops::has(node, ops::View)) write(output, cost);
    }
    if (const GraphId body = bodyToCount(node, depth)) {
      cost_.countedBodies[node.id] = body;
      const Cost& inner = graphCost(body, depth + 1).total;
      // A loop stacks what its body gives. The outputs of any other node are those of its body.
      if (!ops::has(node, ops::Iterates)) return inner;
      cost += inner;
      return cost;
    }
    const ops::Description* description = ops::findDescription(node.domain, node.opType);
    if (description != nullptr && description->category != ops::Category::Layer) return cost;
    const std::optional<int64_t> work = multiplyAddsOf(shapes_, node).evaluate(cost_.sizes);
    cost.multiplyAdds = static_cast<double>(std::max<int64_t>(work.value_or(0), 0));
    cost.uncountedNodes = work ? 0 : 1;
    return cost;
  }

  // A view keeps the buffer behind it alive. The caller holds the inputs and the outputs throughout.
  std::vector<Lifetime> lifetimesIn(const Graph& graph) const {
    const auto nodes = model_.sortedNodes(graph.id);
    const size_t end = nodes.size() - 1;
    std::vector<Lifetime> lifetimes;
    std::unordered_map<ValueId, size_t> lifetimeOf;
    const auto begin = [&](ValueId value, size_t first, size_t last) {
      if (!value || written_[value.index] == 0) return;
      lifetimeOf[value] = lifetimes.size();
      lifetimes.push_back({value, first, last});
    };
    const auto holdUntil = [&](std::span<const ValueId> values, size_t step) {
      for (const ValueId value : values) {
        const auto held = lifetimeOf.find(value);
        if (held != lifetimeOf.end()) lifetimes[held->second].last = std::max(lifetimes[held->second].last, step);
      }
    };
    for (const ValueId input : graph.inputs) begin(input, 0, end);
    for (size_t step = 0; step <= end; ++step) {
      const Node& node = model_.node(nodes[step]);
      holdUntil(node.inputs, step);
      holdUntil(model_.captures(node.id), step);
      for (const ValueId output : node.outputs) begin(output, step, step);
      if (ops::has(node, ops::View) && lifetimeOf.contains(node.input(0)) && node.output(0))
        lifetimeOf.emplace(node.output(0), lifetimeOf.at(node.input(0)));
    }
    holdUntil(graph.outputs, end);
    return lifetimes;
  }

  PeakMemory peakOf(const Graph& graph) const {
    const auto nodes = model_.sortedNodes(graph.id);
    if (nodes.empty()) return {};
    const auto innerPeakAt = [&](size_t step) -> const PeakMemory* {
      const auto body = cost_.countedBodies.find(nodes[step]);
      return body == cost_.countedBodies.end() ? nullptr : &graphs_.at(body->second).peak;
    };
    std::vector<Lifetime> lifetimes = lifetimesIn(graph);
    std::vector<double> changes(nodes.size() + 1);
    for (Lifetime& lifetime : lifetimes) {
      // While a body runs, its own peak has the tensors that become the node's outputs.
      if (model_.producer(lifetime.buffer) && innerPeakAt(lifetime.first) != nullptr) ++lifetime.first;
      changes[lifetime.first] += written_[lifetime.buffer.index];
      changes[lifetime.last + 1] -= written_[lifetime.buffer.index];
    }
    double held = 0;
    double most = 0;
    size_t at = 0;
    for (size_t step = 0; step < nodes.size(); ++step) {
      held += changes[step];
      const double bytes = held + (innerPeakAt(step) != nullptr ? innerPeakAt(step)->bytes : 0);
      if (bytes <= most) continue;
      most = bytes;
      at = step;
    }
    PeakMemory peak = innerPeakAt(at) != nullptr ? *innerPeakAt(at) : PeakMemory{};
    peak.bytes = most;
    if (!peak.node) peak.node = nodes[at];
    for (const Lifetime& lifetime : lifetimes) {
      if (lifetime.first <= at && at <= lifetime.last) peak.tensors.push_back(lifetime.buffer);
    }
    return peak;
  }

  // A function that calls itself finds its own entry, in which that call is uncounted.
  const GraphCost& graphCost(GraphId id, int depth) {
    const auto [entry, isNew] = graphs_.try_emplace(id, GraphCost{.total = {.uncountedNodes = 1}});
    if (!isNew) return entry->second;
    Cost total;
    if (id == model_.mainGraph().id) {
      Cost inputs;
      for (const ValueId input : model_.feedInputs()) write(input, inputs);
      total.unsizedTensors = inputs.unsizedTensors;
    }
    for (const NodeId node : model_.sortedNodes(id)) {
      throwIfCancelled(progress_);
      cost_.nodes[node.index] = nodeCost(model_.node(node), depth);
      total += cost_.nodes[node.index];
    }
    entry->second = {total, peakOf(model_.graph(id))};
    return entry->second;
  }

  void countParameters() {
    for (const ValueId value : model_.allValues()) {
      const double count = ops::parameterCount(model_, value);
      if (count == 0) continue;
      cost_.total.parameters += count;
      for (NodeId node = ops::ownerOfWeight(model_, value); node; node = model_.graph(model_.node(node).graph).owner)
        cost_.nodes[node.index].parameters += count;
    }
  }

  void countCache() {
    for (const auto& pair : decoding::cachePairsOf(model_)) {
      const std::optional<int> axis = growingAxis(cost_.symbolic->of(pair.input), cost_.symbolic->of(pair.output));
      const std::optional<double> bytes = axis ? bytesOf(pair.input, *axis) : std::nullopt;
      if (!bytes) continue;
      cost_.cache.bytesPerToken += *bytes;
      cost_.cache.axes.push_back({pair.input, *axis});
    }
  }

  ModelCost& cost_;
  const Model& model_;
  const Shapes& shapes_;
  const Progress& progress_;
  std::vector<bool> varying_;
  std::vector<double> written_;  // By value: the bytes of its own buffer, if it has one.
  std::map<GraphId, GraphCost> graphs_;
};

// Functions that call each other can multiply a count without bound.
int64_t boundedSum(int64_t a, int64_t b) { return std::min(a + b, limits::expandedFunctionNodes); }

}  // namespace

Cost& Cost::operator+=(const Cost& other) {
  parameters += other.parameters;
  multiplyAdds += other.multiplyAdds;
  activationBytes += other.activationBytes;
  uncountedNodes = boundedSum(uncountedNodes, other.uncountedNodes);
  unsizedTensors = boundedSum(unsizedTensors, other.unsizedTensors);
  return *this;
}

bool ModelCost::hasLoops() const {
  return std::ranges::any_of(countedBodies,
                             [this](const auto& entry) { return ops::has(model->node(entry.first), ops::Iterates); });
}

Result<ModelCostPtr> costOf(ModelPtr model, ShapesPtr symbolic, const ShapesPtr& concrete, Sizes sizes,
                            const Progress& progress) {
  return guarded([&]() -> ModelCostPtr {
    const auto cost = std::make_shared<ModelCost>(ModelCost{std::move(model), std::move(symbolic), std::move(sizes)});
    cost->names = layout::ShortNames(*cost->model, *cost->symbolic);
    CostCounter(*cost, concrete ? *concrete : *cost->symbolic, progress).count();
    return cost;
  });
}

}  // namespace onnxscope

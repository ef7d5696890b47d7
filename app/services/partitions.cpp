#include "app/services/partitions.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/diagnose/codes.h"
#include "core/diagnose/wording.h"
#include "core/model/traversal.h"
#include "core/ops/ops.h"
#include "core/shapes/infer.h"
#include "providers/api/runtime_choice.h"

namespace onnxscope {
namespace {

ShapesPtr shapesOnFeeds(const Analysis& analysis) {
  if (analysis.concrete) return analysis.concrete;
  return inferShapes(*analysis.model, {.sizes = analysis.feedShapes.sizes}).value_or(analysis.symbolic);
}

// Partition n holds the provider's nodes that have at most n stays on the CPU between them and earlier ones of the
// provider. No division has fewer partitions. Each subgraph and function is divided on its own.
class Partitioner {
 public:
  Partitioner(const Analysis& analysis, const RunResult& result, Partitions& partitions)
      : model_(*analysis.model),
        symbolic_(analysis.symbolic),
        shapes_(shapesOnFeeds(analysis)),
        result_(result),
        partitions_(partitions),
        nodes_(model_.nodeSlots()) {}

  void divide() {
    for (const GraphId graph : model_.allGraphs()) {
      const auto order = model_.sortedNodes(graph);
      for (const NodeId id : order) place(id);
      for (auto id = order.rbegin(); id != order.rend(); ++id) lookAhead(*id);
      collect(order);
      attachUnplaced(order, Side::Provider);
      attachUnplaced(order, Side::Cpu);
    }
    findCrossings();
    rank();
  }

 private:
  enum class Side { Neither, Provider, Cpu };

  struct Placed {
    Side side = Side::Neither;
    bool isConstant = false;
    bool isFromSizes = false;  // Small, and computed from sizes and constants alone.
    int stage = -1;            // The partition that it is in, or else the last one before it.
    bool followsCpu = false;   // The CPU has computed something on its way since that partition.
    bool feedsProvider = false;
  };

  std::vector<NodeId> producersOf(NodeId id) const {
    std::vector<NodeId> producers;
    for (const ValueId value : valuesReadBy(model_, id)) {
      const NodeId producer = value ? model_.producer(value) : NodeId{};
      if (producer && model_.node(producer).graph == model_.node(id).graph) producers.push_back(producer);
    }
    return producers;
  }

  bool readsOnly(NodeId id, bool Placed::* kind) const {
    return std::ranges::all_of(valuesReadBy(model_, id), [&](ValueId value) {
      if (!value || model_.constant(value)) return true;
      return model_.producer(value) && nodes_[model_.producer(value).index].*kind;
    });
  }

  std::optional<int64_t> elementsOf(ValueId value) const {
    const std::optional<Dims> dims = shapes_->of(value).dims();
    return dims ? elementCount(*dims) : std::nullopt;
  }

  // By its symbolic shape, since a mask or a Range is small only when the feeds are.
  bool isSmall(ValueId value) const {
    constexpr int64_t mostElements = 64;
    const std::optional<Dims> dims = symbolic_->of(value).dims();
    return dims && elementCount(*dims).value_or(INT64_MAX) <= mostElements;
  }

  bool computesSizes(const Node& node) const {
    if (ops::has(node, ops::ReadsOnlyShape)) return true;
    return readsOnly(node.id, &Placed::isFromSizes) &&
           std::ranges::all_of(node.outputs, [&](ValueId value) { return !value || isSmall(value); });
  }

  std::string reasonFor(NodeId id) const {
    const auto reason = result_.fallbackReasons.find(id);
    return reason == result_.fallbackReasons.end() ? "" : reason->second;
  }

  void place(NodeId id) {
    Placed& placed = nodes_[id.index];
    placed.isConstant = readsOnly(id, &Placed::isConstant);
    placed.isFromSizes = computesSizes(model_.node(id)) || (placed.isConstant && !result_.placement.contains(id));
    for (const NodeId producer : producersOf(id)) {
      const Placed& before = nodes_[producer.index];
      std::tie(placed.stage, placed.followsCpu) =
          std::max(std::pair(placed.stage, placed.followsCpu), std::pair(before.stage, before.followsCpu));
    }
    const auto given = result_.placement.find(id);
    if (given == result_.placement.end()) return;
    if (given->second != cpuProvider) {
      placed.side = Side::Provider;
      placed.stage = std::max(placed.stage + (placed.followsCpu ? 1 : 0), 0);
      placed.followsCpu = false;
    } else if (placed.isFromSizes || isKeptOnCpuByChoice(reasonFor(id))) {
      partitions_.sizeArithmetic.push_back(id);
    } else {
      placed.side = Side::Cpu;
      placed.followsCpu = true;
    }
  }

  void lookAhead(NodeId id) {
    const Placed& placed = nodes_[id.index];
    if (placed.side != Side::Provider && !placed.feedsProvider) return;
    for (const NodeId producer : producersOf(id)) nodes_[producer.index].feedsProvider = true;
  }

  static bool separates(const Placed& placed) {
    return placed.side == Side::Cpu && placed.stage >= 0 && placed.feedsProvider;
  }

  void collect(std::span<const NodeId> order) {
    auto& parts = partitions_.parts;
    const int first = static_cast<int>(parts.size());
    std::map<int, int64_t> separators;
    for (const NodeId id : order) {
      const Placed& placed = nodes_[id.index];
      if (separates(placed)) ++separators[placed.stage];
      if (placed.side != Side::Provider) continue;
      parts.resize(std::max<size_t>(parts.size(), first + placed.stage + 1));
      parts[first + placed.stage].push_back(id);
      partitions_.regions[id] = first + placed.stage + 1;
    }
    for (const NodeId id : order) {
      const Placed& placed = nodes_[id.index];
      if (placed.side != Side::Cpu) continue;
      partitions_.leftToCpu.push_back(id);
      partitions_.regions[id] = 0;
      CpuFallback& fallback = partitions_.fallbacks[id] = {.node = id, .reason = reasonFor(id)};
      if (!separates(placed)) continue;
      fallback.joins = std::ssize(parts.at(first + placed.stage)) + std::ssize(parts.at(first + placed.stage + 1));
      fallback.separators = separators[placed.stage];
    }
  }

  // The runtime does not say which neighbour has swallowed a node, so it is the CPU's only if none is the provider's.
  void attachUnplaced(std::span<const NodeId> order, Side side) {
    std::map<NodeId, int>& regions = partitions_.regions;
    const auto attach = [&](NodeId id, NodeId neighbour) {
      if (result_.placement.contains(id) || nodes_[id.index].isFromSizes || !regions.contains(neighbour)) return;
      if ((regions.at(neighbour) == 0) == (side == Side::Cpu)) regions.try_emplace(id, regions.at(neighbour));
    };
    for (const NodeId id : order) {
      for (const NodeId producer : producersOf(id)) attach(id, producer);
    }
    for (auto id = order.rbegin(); id != order.rend(); ++id) {
      for (const NodeId producer : producersOf(*id)) attach(producer, *id);
    }
  }

  void findCrossings() {
    const std::map<NodeId, int>& regions = partitions_.regions;
    for (const ValueId value : model_.allValues()) {
      const auto from = regions.find(model_.producer(value));
      if (from == regions.end() || nodes_[from->first.index].isFromSizes) continue;
      std::set<NodeId> readers;
      for (const Use& use : model_.uses(value)) {
        const auto to = regions.find(use.node);
        if (to != regions.end() && (to->second == 0) != (from->second == 0)) readers.insert(use.node);
      }
      if (readers.empty()) continue;
      const std::optional<int64_t> elements = elementsOf(value);
      const int64_t bytes = elements.value_or(0) * bitWidth(shapes_->of(value).element) / 8;
      partitions_.crossing.push_back(value);
      partitions_.crossingBytes += bytes;
      if (!elements) partitions_.areAllSizesKnown = false;
      readers.insert(from->first);
      for (const NodeId end : readers) {
        if (partitions_.fallbacks.contains(end)) partitions_.fallbacks[end].bytes += bytes;
      }
    }
  }

  void rank() {
    std::ranges::stable_sort(partitions_.leftToCpu, std::greater(), [&](NodeId id) {
      const CpuFallback& fallback = partitions_.fallbacks.at(id);
      const auto separators = static_cast<double>(std::max<int64_t>(fallback.separators, 1));
      return std::pair(static_cast<double>(fallback.joins) / separators, fallback.bytes);
    });
  }

  const Model& model_;
  ShapesPtr symbolic_;
  ShapesPtr shapes_;
  const RunResult& result_;
  Partitions& partitions_;
  std::vector<Placed> nodes_;
};

std::string takerName(const ProviderConfig& config, const RunResult& result) {
  std::set<std::string> names;
  for (const auto& [node, name] : result.placement) names.insert(name);
  names.erase(std::string(cpuProvider));
  if (!names.empty()) return joined({names.begin(), names.end()}, " with ");
  return config.device == pluginDevice ? "The plugin" : config.device;
}

std::string replacementGainText(const Model& model, const CpuFallback& fallback) {
  const std::string name = model.displayName(fallback.node);
  const std::string copies = fallback.bytes > 0 ? fmt::format("; {} cross at it", byteSizeText(fallback.bytes)) : "";
  if (fallback.joins == 0) return fmt::format("{} separates no partitions{}", name, copies);
  const std::string others =
      fallback.separators > 1 ? " and " + counted(fallback.separators - 1, "other node") : std::string();
  return fmt::format("replacing {}{} would join {}{}", name, others, counted(fallback.joins, "node"), copies);
}

}  // namespace

int64_t Partitions::takenNodes() const {
  int64_t count = 0;
  for (const std::vector<NodeId>& part : parts) count += std::ssize(part);
  return count;
}

std::string Partitions::summary() const {
  if (parts.empty()) return provider + " took no node: all ran on the CPU";
  std::string text =
      fmt::format("{} took {} in {}", provider, counted(takenNodes(), "node"), counted(std::ssize(parts), "partition"));
  if (leftToCpu.empty())
    return text + (sizeArithmetic.empty() ? ", and left none to the CPU" : ", and left only sizes to the CPU");
  text += fmt::format(", and left {} to the CPU", leftToCpu.size());
  if (crossing.empty()) return text;
  return fmt::format("{}; {}, with {}{}", text, counted(std::ssize(crossing), "tensor crosses", "tensors cross"),
                     areAllSizesKnown ? "" : "at least ", byteSizeText(crossingBytes));
}

Partitions partitionsOf(const Analysis& analysis, const ProviderConfig& config, const RunResult& result) {
  if (!namesExecutionProvider(config) || result.placement.empty()) return {};
  Partitions partitions{.provider = takerName(config, result)};
  Partitioner(analysis, result, partitions).divide();
  return partitions;
}

Diagnostics fallbackDiagnostics(const Analysis& analysis, const Partitions& partitions) {
  const Model& model = *analysis.model;
  std::vector<std::string> operators;
  std::map<std::string, std::vector<NodeId>> nodesOf;
  for (const NodeId id : partitions.leftToCpu) {
    const std::string name = operatorText(model.node(id));
    if (!nodesOf.contains(name)) operators.push_back(name);
    nodesOf[name].push_back(id);
  }
  std::map<std::string, int64_t> taken;
  for (const std::vector<NodeId>& part : partitions.parts) {
    for (const NodeId id : part) ++taken[operatorText(model.node(id))];
  }

  Diagnostics diagnostics;
  for (const std::string& name : operators) {
    const std::vector<NodeId>& nodes = nodesOf[name];
    const CpuFallback& first = partitions.fallbacks.at(nodes.front());
    const std::string what = nodes.size() == 1 ? name : counted(std::ssize(nodes), name + " node");
    Diagnostic found{.code = codes::cpuFallback,
                     .severity = Severity::Note,
                     .message = fmt::format("{} leaves {} to the CPU", partitions.provider, what),
                     .details = inputLines(model, first.node, *analysis.symbolic, analysis.concrete.get()),
                     .node = first.node};
    if (taken.contains(name)) {
      found.details.push_back(fmt::format("it takes {}, so this one's types, sizes or attributes may be in the way",
                                          counted(taken[name], fmt::format("other {} node", name))));
    }
    if (first.reason.empty()) {
      found.details.emplace_back("the reason is unknown: the runtime's log gives none");
    } else {
      found.runtimeName = analysis.runtime.name;
      found.runtimeMessage = first.reason;
    }
    std::vector<std::string> gains;
    for (const NodeId id : nodes) gains.push_back(replacementGainText(model, partitions.fallbacks.at(id)));
    if (!partitions.parts.empty()) std::ranges::move(shortened(std::move(gains)), std::back_inserter(found.details));
    diagnostics.push_back(std::move(found));
  }
  // Such a run has shown nothing of the provider.
  if (partitions.parts.empty() && !diagnostics.empty()) {
    diagnostics.resize(1);
    diagnostics.front().severity = Severity::Warning;
    diagnostics.front().message = partitions.provider + " takes no node, so the whole model runs on the CPU";
  }
  return diagnostics;
}

}  // namespace onnxscope

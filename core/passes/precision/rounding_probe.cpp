#include "core/passes/precision/rounding_probe.h"

#include <algorithm>

namespace onnxscope {
namespace {

class ProbeWriter {
 public:
  ProbeWriter(const ModelPtr& model, const std::vector<Rounding>& roundings)
      : model_(*model), roundings_(roundings), rewriter_(model) {}

  RoundingProbe write() {
    addSwitches();
    for (size_t index = 0; index < roundings_.size(); ++index)
      if (!isOfLargeWeight(roundings_[index])) switchValue(index);
    // Last, since they copy their readers with the inputs that those have by now.
    for (size_t index = 0; index < roundings_.size(); ++index)
      if (isOfLargeWeight(roundings_[index])) switchReaders(index);
    std::string name = rewriter_.value(switches_).name;
    return {rewriter_.finish(), std::move(name), roundings_.size()};
  }

 private:
  void addSwitches() {
    switches_ = rewriter_.addValue(model_.mainGraph().id, "roundings");
    rewriter_.editor().value(switches_).declared = {
        .kind = ValueKind::Tensor,
        .element = ElementType::Bool,
        .shape = std::vector<DeclaredDim>{{.size = std::ssize(roundings_)}}};
    rewriter_.editor().mainGraph().inputs.push_back(switches_);
  }

  ValueId switchOf(size_t index, NodeBuilder& builder) const {
    return builder.add("Gather", {switches_, builder.scalar(static_cast<int64_t>(index))});
  }

  bool isOfLargeWeight(const Rounding& rounding) const {
    constexpr int64_t leastElements = 1 << 16;
    const WeightPtr weight = model_.constant(rounding.value);
    const auto canBeCopied = [&](Use use) {
      const Node& reader = model_.node(use.node);
      return reader.domain.empty() && reader.outputs.size() == 1 && reader.output(0) && reader.subgraphs().empty();
    };
    return weight && weight->count() >= leastElements && !rounding.readers.empty() &&
           std::ranges::all_of(rounding.readers, canBeCopied);
  }

  // A Where chooses between the rounded and the exact value.
  void switchValue(size_t index) {
    const auto& [value, readers, round] = roundings_[index];
    const bool takesItsPlace = readers.empty() && rewriter_.producer(value);
    const auto uses = readers.empty() ? rewriter_.uses(value) : std::span(readers);
    const std::vector<Use> rewired = takesItsPlace ? std::vector<Use>() : std::vector(uses.begin(), uses.end());
    const ValueId exact = takesItsPlace ? rewriter_.detach(value) : value;
    const GraphId graph = readers.empty() ? GraphId{} : model_.node(readers.front().node).graph;
    const auto isInGraph = [&](Use use) { return model_.node(use.node).graph == graph; };
    const bool hasOneGraph = graph && std::ranges::all_of(readers, isInGraph);
    NodeBuilder builder(rewriter_, hasOneGraph ? graph : model_.value(value).graph, "probe");
    const ValueId isOn = switchOf(index, builder);
    const ValueId chosen =
        builder.add("Where", {isOn, round(rewriter_, builder, exact), exact}, {}, takesItsPlace ? value : ValueId{});
    for (const Use use : rewired) rewriter_.setInput(use, chosen);
  }

  // Choosing would copy the weight on every run. An If runs each reader again, on the rounded one, only when asked.
  void switchReaders(size_t index) {
    const Rounding& rounding = roundings_[index];
    for (const Use use : rounding.readers) {
      Node reader = rewriter_.node(use.node);
      const ValueId exact = rewriter_.detach(reader.output(0));
      const Attribute whenOn = branch("then_branch", [&](NodeBuilder& builder) {
        reader.inputs[use.slot] = rounding.round(rewriter_, builder, rounding.value);
        return builder.add(reader.opType, reader.inputs, reader.attributes);
      });
      const Attribute whenOff =
          branch("else_branch", [&](NodeBuilder& builder) { return builder.add("Identity", {exact}); });
      NodeBuilder builder(rewriter_, reader.graph, "probe");
      builder.add("If", {switchOf(index, builder)}, {whenOn, whenOff}, reader.output(0));
    }
  }

  Attribute branch(const std::string& name, const std::function<ValueId(NodeBuilder&)>& compute) {
    const GraphId graph = rewriter_.addSubgraph(name);
    NodeBuilder builder(rewriter_, graph, "probe");
    rewriter_.setGraphOutputs(graph, {compute(builder)});
    return {.name = name, .kind = AttributeKind::Graph, .graphs = {graph}};
  }

  const Model& model_;
  const std::vector<Rounding>& roundings_;
  Rewriter rewriter_;
  ValueId switches_;
};

}  // namespace

RoundingProbe makeRoundingProbe(const ModelPtr& model, const std::vector<Rounding>& roundings) {
  return ProbeWriter(model, roundings).write();
}

}  // namespace onnxscope

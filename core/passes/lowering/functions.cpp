#include <algorithm>

#include "core/base/guarded.h"
#include "core/model/schema.h"
#include "core/passes/lowering/families.h"
#include "core/passes/opset/expansion.h"

// Bodies of the model's own functions, and of the operators that the standard defines by one.
namespace onnxscope::lowering {
namespace {

// The standard writes the bodies of many older operators with CastLike and the reductions of this opset.
constexpr int64_t opsetOfMostBodies = 18;

class Inliner {
 public:
  Inliner(Builder& b, GraphId function)
      : rewriter_(b.rewriter), model_(b.rewriter.base()), call_(b.node), function_(model_.graph(function)) {}

  void run() {
    require(call_.inputs.size() <= function_.inputs.size() && call_.outputs.size() <= function_.outputs.size(),
            "the call does not fit its function");
    check(function_);
    for (size_t slot = 0; slot < function_.inputs.size(); ++slot) copies_[function_.inputs[slot]] = call_.input(slot);
    copyNodes(function_, call_.graph);
    for (size_t slot = 0; slot < call_.outputs.size(); ++slot) {
      const ValueId result = copies_.at(function_.outputs[slot]);
      if (call_.outputs[slot] && result) rewriter_.replace(call_.outputs[slot], result);
    }
    for (const ValueId output : call_.outputs) rewriter_.prune(output);
    for (const ValueId output : function_.outputs) rewriter_.prune(copies_.at(output));
    std::vector<Opset>& imports = rewriter_.editor().header().opsets;
    for (const Opset& needed : function_.function->opsets)
      if (std::ranges::count(imports, needed.domain, &Opset::domain) == 0) imports.push_back(needed);
  }

 private:
  void check(const Graph& graph) const {
    const auto isDangling = [&](ValueId id) { return id && model_.isDangling(id); };
    require(std::ranges::none_of(graph.outputs, isDangling), "the function is broken");
    for (const NodeId id : graph.nodes) {
      const Node& node = model_.node(id);
      require(std::ranges::none_of(node.inputs, isDangling), "the function is broken");
      require(model_.functionOf(node) != function_.id, "the function calls itself");
      const int64_t opset = model_.opset(node.domain);
      require(opset == 0 || findSchema(model_, node) == findSchema(node.domain, node.opType, opset),
              "the function is written for another opset");
      for (const GraphId inner : node.subgraphs()) check(model_.graph(inner));
    }
    require(call_.subgraphs().empty(), "the call passes a graph");
  }

  std::string nameFor(const std::string& inner) const {
    return fmt::format("{}/{}", call_.name.empty() ? call_.opType : call_.name, inner);
  }

  ValueId define(ValueId original, GraphId graph) {
    if (!original) return {};
    copies_[original] = rewriter_.addValue(graph, nameFor(model_.value(original).name));
    return copies_.at(original);
  }

  // Nothing for a reference that neither the call nor the function gives a value.
  std::optional<Attribute> bound(Attribute attribute) {
    for (GraphId& graph : attribute.graphs) graph = copyGraph(model_.graph(graph));
    if (attribute.reference.empty()) return attribute;
    for (const auto* given : {&call_.attributes, &function_.function->attributeDefaults}) {
      const auto found = std::ranges::find(*given, attribute.reference, &Attribute::name);
      if (found == given->end()) continue;
      Attribute value = *found;
      value.name = attribute.name;
      return value;
    }
    return std::nullopt;
  }

  GraphId copyGraph(const Graph& original) {
    ModelEditor& editor = rewriter_.editor();
    const GraphId copy = editor.addGraph({.name = original.name});
    for (const ValueId input : original.inputs) editor.graph(copy).inputs.push_back(define(input, copy));
    for (const ValueId weight : original.initializers) {
      editor.graph(copy).initializers.push_back(define(weight, copy));
      editor.value(copies_.at(weight)).weight = model_.value(weight).weight;
    }
    copyNodes(original, copy);
    std::vector<ValueId> outputs;
    for (const ValueId output : original.outputs) outputs.push_back(copies_.at(output));
    rewriter_.setGraphOutputs(copy, std::move(outputs));
    for (const auto* listed : {&original.inputs, &original.outputs}) {
      for (const ValueId id : *listed)
        if (model_.value(id).graph == original.id) editor.value(copies_.at(id)).declared = model_.value(id).declared;
    }
    return copy;
  }

  void copyNodes(const Graph& from, GraphId into) {
    for (const NodeId id : model_.sortedNodes(from.id)) {
      Node copy = model_.node(id);
      copy.name = rewriter_.editor().freshNodeName(nameFor(copy.name.empty() ? copy.opType : copy.name));
      for (ValueId& input : copy.inputs) input = copies_.at(input);
      for (ValueId& output : copy.outputs) output = define(output, into);
      for (Attribute& attribute : std::exchange(copy.attributes, {}))
        if (auto value = bound(std::move(attribute))) copy.attributes.push_back(std::move(*value));
      rewriter_.editor().noteSuccessor(call_.id, rewriter_.addNode(into, std::move(copy), call_.id));
    }
  }

  Rewriter& rewriter_;
  const Model& model_;
  const Node& call_;
  const Graph& function_;
  std::unordered_map<ValueId, ValueId> copies_{{ValueId{}, ValueId{}}};
};

Vars ownFunctionBody(Builder& b) {
  const GraphId function = b.rewriter.base().functionOf(b.node);
  require(static_cast<bool>(function), "it calls no function of the model");
  Inliner(b, function).run();
  return {};
}

Vars standardFunctionBody(Builder& b) {
  const OperatorSchema* schema = findSchema(b.rewriter.base(), b.node);
  require(schema && schema->hasFunctionBody, "the operator has no body at this opset");
  require(!b.node.is("Shrink") || isFloating(b.input(0).type), "its body rounds the bias before it is added");
  const Result<> expanded = guarded([&] { opsets::expandIntoFunctionBody(b.rewriter, b.node.id, b.site.opset()); });
  if (!expanded && !b.rewriter.contains(b.node.id)) orThrow(expanded);
  require(expanded.has_value(), "its body cannot be written at this opset");
  return {};
}

// Bodies that overflow, lose digits or divide by 0 where the kernels do not are left to formulas of our own.
std::vector<std::string> operatorsWithBodies(int64_t opset) {
  const std::set<std::string_view> unfit{"Bernoulli",
                                         "DynamicQuantizeLinear",
                                         "LayerNormalization",
                                         "MeanVarianceNormalization",
                                         "ReduceLogSumExp",
                                         "RMSNormalization",
                                         "Softplus"};
  std::vector<std::string> names = operatorNames("", opset);
  std::erase_if(names, [&](const std::string& name) {
    const OperatorSchema* schema = findSchema("", name, opset);
    return !schema || !schema->hasFunctionBody || unfit.contains(name);
  });
  return names;
}

}  // namespace

Family functionLowerings() {
  constexpr std::string_view title = "Expand operators into the standard's definitions";
  return {
      byFormula("Inline the model's functions", {}, ownFunctionBody, {}, 0),
      byFormula(title, operatorsWithBodies(newestKnownOpset()), standardFunctionBody, {}, 0),
      byFormula(title, operatorsWithBodies(opsetOfMostBodies), standardFunctionBody, {}, opsetOfMostBodies),
  };
}

}  // namespace onnxscope::lowering

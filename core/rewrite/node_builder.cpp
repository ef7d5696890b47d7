#include "core/rewrite/node_builder.h"

#include "core/model/queries.h"
#include "core/model/schema.h"

namespace onnxscope {

NodeBuilder::NodeBuilder(Rewriter& rewriter, const Node& served)
    : rewriter_(rewriter), graph_(served.graph), served_(served.id) {}

NodeBuilder::NodeBuilder(Rewriter& rewriter, GraphId graph, std::string prefix)
    : rewriter_(rewriter), graph_(graph), prefix_(std::move(prefix) + "_") {}

void NodeBuilder::addOrigins(std::span<const NodeId> origins) {
  origins_.insert(origins_.end(), origins.begin(), origins.end());
}

int64_t NodeBuilder::opset() const { return rewriter_.base().opsetOf({.graph = graph_}); }

// "/encoder/act/Mul_1" is served by "/encoder/act/Gelu", and "mul_5" by "mul_5_Gelu".
std::string NodeBuilder::nameFor(std::string_view what) const {
  if (!served_) return fmt::format("{}{}", prefix_, what);
  const std::string& name = rewriter_.node(served_).name;
  const size_t slash = name.rfind('/');
  if (slash != std::string::npos) return fmt::format("{}/{}", name.substr(0, slash), what);
  return name.empty() ? std::string(what) : fmt::format("{}_{}", name, what);
}

ValueId NodeBuilder::add(std::string opType, std::vector<ValueId> inputs, std::vector<Attribute> attributes,
                         ValueId output) {
  ModelEditor& editor = rewriter_.editor();
  std::string name = editor.freshNodeName(nameFor(opType));
  if (!output) output = rewriter_.addValue(graph_, name + "_output");
  const NodeId id = rewriter_.addNode(graph_,
                                      {.name = std::move(name),
                                       .opType = std::move(opType),
                                       .inputs = std::move(inputs),
                                       .outputs = {output},
                                       .attributes = std::move(attributes),
                                       .metadata = served_ ? rewriter_.node(served_).metadata : Metadata()},
                                      served_);
  if (served_) editor.noteSuccessor(served_, id);
  for (const NodeId origin : origins_) editor.noteSuccessor(origin, id);
  return output;
}

ValueId NodeBuilder::addWithList(std::string opType, ValueId input, const std::string& listName,
                                 const std::vector<int64_t>& values, std::vector<Attribute> attributes) {
  if (!hasAttribute(opType, opset(), listName))
    return add(std::move(opType), {input, list(values)}, std::move(attributes));
  attributes.push_back(Attribute::ofInts(listName, values));
  return add(std::move(opType), {input}, std::move(attributes));
}

ValueId NodeBuilder::constant(Tensor tensor) {
  return rewriter_.addConstant(graph_, nameFor("constant"), Weight::of(std::move(tensor)));
}

ValueId NodeBuilder::list(const std::vector<int64_t>& values) {
  return constant(Tensor::of<int64_t>({std::ssize(values)}, values));
}

ValueId NodeBuilder::scalar(int64_t value) { return constant(Tensor::of<int64_t>({}, {value})); }

ValueId NodeBuilder::cast(ValueId value, ElementType to, ValueId output) {
  return add("Cast", {value}, {Attribute::ofInt("to", static_cast<int64_t>(to))}, output);
}

ValueId NodeBuilder::element(ValueId from, int index) { return add("Gather", {from, list({index})}); }

ValueId NodeBuilder::concat(std::vector<ValueId> lists) {
  return lists.size() == 1 ? lists.front() : add("Concat", std::move(lists), {Attribute::ofInt("axis", 0)});
}

bool hasAttribute(std::string_view opType, int64_t opset, std::string_view name) {
  return formalAttribute(findSchema({}, opType, opset), name) != nullptr;
}

}  // namespace onnxscope

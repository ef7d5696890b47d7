#include "core/passes/repairs/node_writer.h"

#include <algorithm>

#include "core/model/schema.h"
#include "core/passes/surgery.h"

namespace onnxscope {

NodeWriter::NodeWriter(ModelEditor& editor, const Node& served)
    : NodeWriter(editor, served.graph,
                 served.name.empty() ? fmt::format("{}_{}", served.opType, served.id.index) : served.name) {}

ValueId NodeWriter::add(std::string opType, std::vector<ValueId> inputs, std::vector<Attribute> attributes,
                        ValueId output) {
  std::string name = editor_.freshNodeName(prefix_ + "_" + opType);
  if (!output) output = editor_.addValue(graph_, editor_.freshValueName(name + "_output"));
  editor_.addNode(graph_, {.name = std::move(name),
                           .opType = std::move(opType),
                           .inputs = std::move(inputs),
                           .outputs = {output},
                           .attributes = std::move(attributes)});
  return output;
}

ValueId NodeWriter::constant(Tensor tensor) {
  return addConstant(editor_, graph_, prefix_ + "_constant", std::move(tensor));
}

ValueId NodeWriter::list(const std::vector<int64_t>& values) {
  return constant(Tensor::of<int64_t>({std::ssize(values)}, values));
}

ValueId NodeWriter::scalar(int64_t value) { return constant(Tensor::of<int64_t>({}, {value})); }

ValueId NodeWriter::cast(ValueId value, ElementType to, ValueId output) {
  return add("Cast", {value}, {Attribute::ofInt("to", static_cast<int64_t>(to))}, output);
}

ValueId NodeWriter::element(ValueId list, int index) {
  const ValueId position = addConstant(editor_, graph_, prefix_ + "_index", Tensor::of<int64_t>({1}, {index}));
  return add("Gather", {list, position});
}

ValueId NodeWriter::concat(std::vector<ValueId> lists) {
  return lists.size() == 1 ? lists.front() : add("Concat", std::move(lists), {Attribute::ofInt("axis", 0)});
}

void setConstantInput(ModelEditor& editor, Use reader, Tensor tensor) {
  const Model& base = editor.base();
  const Node& node = base.node(reader.node);
  const ValueId old = node.input(reader.slot);
  if (!old || !base.constant(old) || base.uses(old).size() > 1 || base.isGraphOutput(old)) {
    const ValueId own = NodeWriter(editor, node).constant(std::move(tensor));
    std::vector<ValueId>& inputs = editor.node(reader.node).inputs;
    inputs.resize(std::max<size_t>(inputs.size(), reader.slot + 1));
    inputs[reader.slot] = own;
  } else {
    replaceConstant(editor, old, std::move(tensor));
  }
}

bool takesAttribute(const Model& model, const Node& node, std::string_view name) {
  const OperatorSchema* schema = findSchema(model, node);
  return schema && std::ranges::find(schema->attributes, name, &FormalAttribute::name) != schema->attributes.end();
}

ModelPtr withoutOrphans(const ModelPtr& edited, const Model& before) {
  std::vector<ValueId> read;
  std::ranges::copy_if(before.allValues(), std::back_inserter(read),
                       [&](ValueId id) { return !before.uses(id).empty(); });
  return withoutUnreadConstants(edited, read);
}

}  // namespace onnxscope

#include "providers/api/node_model.h"

#include <algorithm>

#include "core/base/replace_all.h"
#include "core/model/editor.h"
#include "core/model/node_key.h"
#include "core/ops/ops.h"
#include "providers/api/dynamism.h"
#include "providers/api/external_data.h"
#include "providers/api/runtime_copy.h"

namespace onnxscope {
namespace {

constexpr std::string_view placeholderName = "the_stepped_node";
// Every supported runtime reads it, and none refuses newer operators or types because of it.
constexpr int64_t irVersion = 8;
// Axes, target shapes, pads and scales are no longer than this.
constexpr int64_t settingElements = 16;

std::string inputName(size_t slot) { return fmt::format("input_{}", slot); }
std::string outputName(size_t slot) { return fmt::format("output_{}", slot); }

// Brings along the function that the node calls, by way of any node of the model that calls it too.
void copyFunctions(const Model& model, const Node& node, ModelEditor& editor) {
  const GraphId function = model.functionOf(node);
  if (!function) return;
  const auto nodes = model.allNodes();
  const auto caller = std::ranges::find(nodes, function, [&](NodeId id) { return model.functionOf(model.node(id)); });
  if (caller == nodes.end()) return;
  copyNodes(model, {caller, 1}, {}, editor);
  editor.removeNode(editor.mainGraph().nodes.front());
  editor.mainGraph().inputs.clear();
  editor.mainGraph().initializers.clear();
}

void importOpset(ModelHeader& header, const std::string& domain, int64_t version) {
  std::erase_if(header.opsets, [&](const Opset& opset) { return opset.domain == domain; });
  // The model may leave a domain out, which some runtimes then fill in.
  if (version > 0) header.opsets.push_back({domain, version});
}

}  // namespace

DeclaredType typeOf(const Datum& datum, bool withShape) {
  switch (datum.kind) {
    case Datum::Kind::None: return {};
    case Datum::Kind::Sequence:
      if (datum.items.empty())
        return {.kind = ValueKind::Sequence, .contained = {{ValueKind::Tensor, ElementType::Float32}}};
      return {.kind = ValueKind::Sequence, .contained = {typeOf(datum.items[0], false)}};
    case Datum::Kind::Map: {
      const DeclaredType scalar{ValueKind::Tensor, datum.items.at(1).tensor.type(), std::vector<DeclaredDim>()};
      return {.kind = ValueKind::Map, .element = datum.items[0].tensor.type(), .contained = {scalar}};
    }
    case Datum::Kind::Tensor: break;
  }
  DeclaredType type{ValueKind::Tensor, datum.tensor.type()};
  if (!withShape) return type;
  type.shape.emplace();
  for (const int64_t size : datum.tensor.dims()) type.shape->push_back({size});
  return type;
}

NodeModel::NodeModel(const Model& model, const Node& node, int64_t opset, std::span<const Datum> inputs, Detail detail,
                     const Dynamism* dynamism)
    : model_(model), node_(node), opset_(opset), inputs_(inputs), detail_(detail), dynamism_(dynamism) {}

NodeModel::Role NodeModel::roleOf(size_t slot) const {
  const Datum& input = inputs_[slot];
  if (input.kind == Datum::Kind::None) return Role::Absent;
  // It has no element type, so no runtime can be handed one.
  if (input.kind == Datum::Kind::Sequence && input.items.empty()) return Role::EmptySequence;
  const Tensor& tensor = input.tensor;
  const bool isSmall = input.isTensor() && tensor.rank() <= 1 && tensor.count() <= settingElements;
  if (detail_ == Detail::Types || !isSmall || tensor.type() == ElementType::String) return Role::Fed;
  if (dynamism_ && dynamism_->of(node_.input(slot)).elements) return Role::Fed;
  return isSetting(node_, slot, opset_) ? Role::Constant : Role::Fed;
}

DeclaredType NodeModel::typeOfFeed(size_t slot) const {
  DeclaredType type = typeOf(inputs_[slot], detail_ != Detail::Types);
  // The length of a setting is often the rank of the output, which must be known.
  const bool staysFixed = inputs_[slot].tensor.rank() == 1 && isSetting(node_, slot, opset_);
  if (type.shape && !staysFixed && hasOpenShape(slot)) std::ranges::fill(*type.shape, DeclaredDim());
  return type;
}

// One open operand decides the kernel of an elementwise node, so leaving all open lets more nodes share a model.
bool NodeModel::hasOpenShape(size_t slot) const {
  const auto isOpen = [&](ValueId input) { return dynamism_ && dynamism_->of(input).shape; };
  return ops::has(node_, ops::Elementwise) ? std::ranges::any_of(node_.inputs, isOpen) : isOpen(node_.input(slot));
}

std::string NodeModel::key() const {
  // A kernel keeps its generator's state, and a function belongs to its model.
  if (ops::drawsRandomNumbers(model_, node_) || model_.functionOf(node_)) return {};
  NodeKey key(node_, opset_);
  key.add(std::ssize(inputs_));
  for (size_t slot = 0; slot < inputs_.size(); ++slot) {
    const Datum& input = inputs_[slot];
    const Role role = roleOf(slot);
    key.add(static_cast<int64_t>(role));
    key.add(static_cast<int64_t>(input.tensor.type()));
    if (role == Role::Constant) key.add(input.tensor);
    if (detail_ != Detail::Types || !input.isTensor()) key.addAll(declaredTypeText(typeOfFeed(slot)));
  }
  return key.take();
}

Result<ModelPtr> NodeModel::build() const {
  ModelEditor editor = ModelEditor::emptyLike(model_);
  copyFunctions(model_, node_, editor);
  editor.header() = {.irVersion = irVersion, .opsets = model_.header().opsets};
  importOpset(editor.header(), node_.domain, opset_);
  editor.mainGraph().name = "step";
  const GraphId graph = editor.mainGraph().id;

  Node node{.name = std::string(placeholderName),
            .opType = node_.opType,
            .domain = node_.domain,
            .overload = node_.overload,
            .attributes = node_.attributes};
  if (takesSeed(model_, node) && !node.attribute("seed")) setSeed(node, 1);
  for (size_t slot = 0; slot < inputs_.size(); ++slot) {
    ValueId& value = node.inputs.emplace_back();
    switch (roleOf(slot)) {
      case Role::Absent: break;
      case Role::Constant:
        value = editor.addInitializer(graph, inputName(slot), Weight::of(inputs_[slot].tensor));
        break;
      case Role::Fed:
        value = editor.addValue(graph, inputName(slot), typeOfFeed(slot));
        editor.mainGraph().inputs.push_back(value);
        break;
      case Role::EmptySequence: {
        const bool inserts = node.is("SequenceInsert") && inputs_.size() > 1;
        const ElementType type = inserts ? inputs_[1].tensor.type() : ElementType::Float32;
        value = editor.addValue(graph, inputName(slot));
        editor.addNode(graph, {.opType = "SequenceEmpty",
                               .outputs = {value},
                               .attributes = {Attribute::ofInt("dtype", static_cast<int64_t>(type))}});
      }
    }
  }
  for (size_t slot = 0; slot < node_.outputs.size(); ++slot) {
    node.outputs.push_back(node_.outputs[slot] ? editor.addValue(graph, outputName(slot)) : ValueId{});
    if (node.outputs.back()) editor.mainGraph().outputs.push_back(node.outputs.back());
  }
  editor.addNode(graph, std::move(node));
  return withAttributeDataInside(editor.finish());
}

NamedData NodeModel::feeds() const {
  NamedData feeds;
  for (size_t slot = 0; slot < inputs_.size(); ++slot) {
    if (roleOf(slot) == Role::Fed) feeds.emplace(inputName(slot), inputs_[slot]);
  }
  return feeds;
}

std::vector<std::string> NodeModel::outputNames() const {
  std::vector<std::string> names;
  for (size_t slot = 0; slot < node_.outputs.size(); ++slot) {
    if (node_.outputs[slot]) names.push_back(outputName(slot));
  }
  return names;
}

std::vector<Datum> NodeModel::bySlot(std::vector<Datum> outputs) const {
  std::vector<Datum> slots;
  size_t next = 0;
  for (const ValueId output : node_.outputs) slots.push_back(output ? std::move(outputs.at(next++)) : Datum());
  return slots;
}

Error NodeModel::error(std::string message) const {
  const std::string name = node_.name.empty() && node_.id ? fmt::format("#{}", node_.id.index) : node_.name;
  replaceAll(message, placeholderName, name);
  return {std::move(message)};
}

}  // namespace onnxscope

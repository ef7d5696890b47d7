#include "core/idioms/loose_graph.h"

#include <algorithm>
#include <cmath>

#include "core/idioms/idioms.h"
#include "core/model/queries.h"
#include "core/ops/conversions.h"
#include "core/ops/ops.h"

namespace onnxscope {

bool isConversion(const Node& node, const Shapes& shapes) {
  if (!node.input(0) || !node.output(0)) return false;
  if (node.is("Identity") || ops::isQuantize(node) || ops::isDequantize(node)) return true;
  if (!node.is("Cast") && !node.is("CastLike")) return false;
  const ElementType from = shapes.of(node.input(0)).element;
  const ElementType to = shapes.of(node.output(0)).element;
  return to != ElementType::Undefined && (from == to || (isFloating(from) && isFloating(to)));
}

namespace idioms {
namespace {

// These bound the work for each node, whatever the model.
constexpr int mostConversionsInRow = 8;
constexpr size_t mostReadersFollowed = 16;
// An 8-bit constant is this close.
constexpr double looseRounding = 5e-3;

}  // namespace

LooseGraph::LooseGraph(const Model& model, const Shapes& shapes)
    : model_(model),
      shapes_(shapes),
      origins_(model.valueSlots(), Origin::Data),
      sources_(model.valueSlots()),
      converts_(model.nodeSlots()),
      conversions_(model.valueSlots()) {
  for (const ValueId value : model.allValues()) {
    sources_[value.index] = value;
    if (model.value(value).weight) origins_[value.index] = Origin::Weights;
  }
  for (const GraphId graph : model.allGraphs()) {
    for (const NodeId node : model.sortedNodes(graph)) add(model.node(node));
  }
}

void LooseGraph::add(const Node& node) {
  Origin origin = node.inputs.empty() && !node.is("Constant") ? Origin::Data : Origin::Weights;
  for (const ValueId input : node.inputs) {
    if (input) origin = std::max(origin, origins_[input.index]);
  }
  if (node.is("Shape") || node.is("Size")) origin = std::min(origin, Origin::Sizes);
  if (node.is("CastLike") && node.input(0)) origin = origins_[node.input(0).index];
  if (!model_.captures(node.id).empty()) origin = Origin::Data;
  for (const ValueId output : node.outputs) {
    if (output) origins_[output.index] = origin;
  }

  // A constant stays behind its conversions, which number() needs.
  if (origin == Origin::Weights || !isConversion(node, shapes_)) return;
  const ValueId input = node.input(0);
  const ValueId output = node.output(0);
  if (conversions_[input.index] == mostConversionsInRow || sources_[input.index] == output) return;
  converts_[node.id.index] = true;
  sources_[output.index] = sources_[input.index];
  conversions_[output.index] = conversions_[input.index] + 1;
}

const Node* LooseGraph::producer(ValueId value) const { return producerNode(model_, value); }

std::optional<double> LooseGraph::number(ValueId value) const {
  const auto stored = [&](ValueId id) -> std::optional<double> {
    const std::optional<Tensor> tensor = readIfSmall(model_.storedData(id), 1);
    if (!tensor || tensor->count() != 1 || !(isFloating(tensor->type()) || isInteger(tensor->type()))) return {};
    return tensor->number(0);
  };
  for (int step = 0; step < mostConversionsInRow; ++step) {
    const Node* node = producer(value);
    if (!node || node->is("Constant")) return stored(value);
    const Node* quantizer = producer(node->input(0));
    if (ops::isDequantize(*node) && !(quantizer && ops::isQuantize(*quantizer))) {
      const std::optional<double> level = stored(node->input(0));
      const std::optional<double> scale = stored(node->input(1));
      if (!level || !scale) return {};
      return (*level - stored(node->input(2)).value_or(0)) * *scale;
    }
    if (!ops::has(*node, ops::View | ops::Casts | ops::Quantizes)) return {};
    value = node->input(0);
  }
  return {};
}

bool LooseGraph::isNumber(ValueId value, const Node*, std::optional<double> wanted, bool) const {
  const std::optional<double> found = isConstant(value) ? number(value) : std::nullopt;
  return found && (!wanted || std::abs(*found - *wanted) <= looseRounding * std::abs(*wanted));
}

bool LooseGraph::readsOnlyShape(Use use) const {
  const Node& node = model_.node(use.node);
  return node.is("Shape") || node.is("Size") || (node.is("CastLike") && use.slot == 1);
}

const Node* LooseGraph::before(const Node& node, size_t slot) const {
  const Node* found = producer(source(node.input(slot)));
  return found && found->graph == node.graph ? found : nullptr;
}

std::vector<const Node*> LooseGraph::readers(ValueId value) const {
  std::vector<const Node*> found;
  if (!value) return found;
  std::vector<ValueId> waiting{value};
  size_t seen = 0;
  while (!waiting.empty()) {
    const std::span<const Use> uses = model_.uses(waiting.back());
    waiting.pop_back();
    seen += uses.size();
    if (seen > mostReadersFollowed) return {};
    for (const Use use : uses) {
      const Node& reader = model_.node(use.node);
      if (readsOnlyShape(use)) continue;
      if (converts(use.node) && use.slot == 0) {
        waiting.push_back(reader.output(0));
      } else if (std::ranges::count(found, &reader) == 0) {
        found.push_back(&reader);
      }
    }
  }
  return found;
}

const Node* LooseGraph::after(const Node& node) const {
  const std::vector<const Node*> found = readers(node.output(0));
  return found.size() == 1 && found.front()->graph == node.graph ? found.front() : nullptr;
}

std::optional<size_t> LooseGraph::rank(ValueId value) const {
  if (!value || !shapes_.of(value).shape) return std::nullopt;
  return shapes_.of(value).shape->size();
}

}  // namespace idioms
}  // namespace onnxscope

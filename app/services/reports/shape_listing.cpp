#include "app/services/reports/shape_listing.h"

namespace onnxscope {

std::vector<ValueId> ShapeListing::values() const {
  std::vector<ValueId> values;
  std::vector<bool> listed(model.valueSlots());
  const auto add = [&](std::span<const ValueId> ids) {
    for (const ValueId id : ids) {
      if (!id || listed[id.index]) continue;
      values.push_back(id);
      listed[id.index] = true;
    }
  };
  for (const GraphId id : model.allGraphs()) {
    add(model.graph(id).inputs);
    add(model.graph(id).initializers);
    for (const NodeId node : model.sortedNodes(id)) add(model.node(node).outputs);
  }
  add(model.allValues());
  return values;
}

std::string typeText(const ValueShape& shape) {
  const std::string_view element = typeName(shape.element);
  switch (shape.kind) {
    case ValueKind::Sequence: return fmt::format("sequence of {}", element);
    case ValueKind::Optional: return fmt::format("optional {}", element);
    case ValueKind::Map: return "map";
    default: return std::string(element);
  }
}

std::string ShapeWriter::text(const ValueShape& shape) {
  if (!shape.shape) return axisText_({});
  std::string text = "[";
  for (const Dim& dim : *shape.shape) {
    const auto [entry, isNew] = texts_.try_emplace(dim.expr);
    if (isNew) entry->second = axisText_(dim.expr);
    text.append(text.size() > 1 ? ", " : "").append(entry->second);
  }
  return text + "]";
}

}  // namespace onnxscope

#pragma once

#include "core/model/model.h"
#include "core/model/selection.h"

// Finds a part of one snapshot in another, for when no lineage joins the two, as after a reload. The result is "none"
// or an id that `after` contains.
namespace onnxscope {

inline NodeId findAgain(NodeId id, const Model& before, const Model& after) {
  if (!before.contains(id)) return {};
  const Node& node = before.node(id);
  const bool isSame = after.contains(id) && after.node(id).name == node.name && after.node(id).opType == node.opType;
  if (isSame) return id;
  return node.name.empty() ? NodeId{} : after.findNode(node.name);
}

inline ValueId findAgain(ValueId id, const Model& before, const Model& after) {
  if (!before.contains(id)) return {};
  const std::string& name = before.value(id).name;
  return after.contains(id) && after.value(id).name == name ? id : after.findValue(name);
}

inline Selection findAgain(Selection selection, const Model& before, const Model& after) {
  return {.node = findAgain(selection.node, before, after), .value = findAgain(selection.value, before, after)};
}

}  // namespace onnxscope

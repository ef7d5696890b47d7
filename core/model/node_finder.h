#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "core/model/error_location.h"

namespace onnxscope {

// Finds the user's node for a name that a runtime uses, which may be that of a fused, inlined or renamed node.
class NodeFinder {
 public:
  explicit NodeFinder(const Model& model);

  // The operator, if known, and the node around it tell nodes of one name apart.
  ErrorLocation find(std::string_view name, std::string_view opType = {}, NodeId around = {}) const;
  // Only a node that has this very name.
  NodeId named(std::string_view name, std::string_view opType = {}, NodeId around = {}) const;
  ValueId value(std::string_view name) const;

 private:
  NodeId inlined(std::string_view name, std::string_view opType) const;
  NodeId derived(std::string_view name, NodeId around) const;
  NodeId firstOfFusion(NodeId last, std::string_view opType) const;

  const Model& model_;
  std::unordered_map<std::string_view, std::vector<NodeId>> nodes_;
};

}  // namespace onnxscope

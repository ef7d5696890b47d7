#pragma once

#include <map>

#include "core/base/progress.h"
#include "core/model/model.h"

namespace onnxscope {

// Finds the nodes of a module of the user's program. Exporters do not write its path exactly: they leave out modules
// that were never called, such as a ModuleDict, add "_1" for a second call, and start at whatever was exported.
class ModuleIndex {
 public:
  // Throws its Error.
  ModuleIndex(const Model& model, const Progress& progress);

  // For each module that has any: the nodes of the main graph that compute with data, in the order in which they run.
  // They are looked for together, so that "head.act" does not take the nodes of "act".
  std::map<std::string, std::vector<NodeId>> nodesOf(const std::vector<std::string>& modules) const;
  // Whether the value is computed from the elements of an input, and not from weights and sizes alone.
  bool isData(ValueId value) const { return isData_[value.index]; }
  // Of a node of the main graph, in the order in which they run.
  int positionOf(NodeId node) const { return positions_[node.index]; }

 private:
  using Path = std::vector<std::string>;
  struct Scope {
    Path path;
    std::vector<NodeId> nodes;  // Those of inner scopes too.
  };

  std::vector<Scope> scopes_;
  std::multimap<std::string, size_t> scopesByLastName_;
  std::vector<bool> isData_;
  std::vector<int> positions_;
};

}  // namespace onnxscope

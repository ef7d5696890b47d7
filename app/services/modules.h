#pragma once

#include "core/layout/structure.h"

// The modules that the canvas draws, as things to name, measure and extract.
namespace onnxscope {

// Outside the main graph it starts with its graph's name: "else_branch/layers.0".
std::string modulePath(const layout::Structure& structure, int module);

// All that are inside it, by id.
std::vector<NodeId> nodesOfModule(const layout::Structure& structure, int module);
// The same for many, by their keys, in one pass over the model.
std::vector<NodeId> nodesOfModules(const layout::Structure& structure, const std::vector<std::string>& keys);

// One module, or the same part of every layer of a long stack: "layers.*/mlp".
struct ModuleFamily {
  std::string name;
  std::string detail;  // "12 nodes", or "×30".
  std::vector<int> modules;
};

// All modules inside `within`, or for -1 in the model. Unless `mergesLayers`, each is a family of its own.
std::vector<ModuleFamily> moduleFamilies(const layout::Structure& structure, bool mergesLayers, int within = -1);

// By its whole path, or by an end of the path that only one module has: "layers.3/mlp". Dots may stand for slashes.
Result<int> moduleNamed(const layout::Structure& structure, std::string_view name);

}  // namespace onnxscope

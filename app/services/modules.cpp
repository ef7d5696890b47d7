#include "app/services/modules.h"

#include <algorithm>
#include <set>

#include "core/base/text.h"
#include "core/layout/wording.h"

namespace onnxscope {
namespace {

// With a dot in front, so that an end matches only whole names.
std::string dottedPath(std::string_view path) {
  std::string dotted = path.starts_with('/') ? std::string(path) : "/" + std::string(path);
  std::ranges::replace(dotted, '/', '.');
  return dotted;
}

// The outermost layer of a long stack that is, or is around, the module and lies inside `within`; otherwise -1.
int layerAround(const layout::Structure& structure, int module, int within) {
  constexpr int fewestLayers = 5;
  int layer = -1;
  for (int at = module; at != within && structure.modules[at].parent >= 0; at = structure.modules[at].parent) {
    const int parent = structure.modules[at].parent;
    if (parent != within && structure.modules[parent].layers >= fewestLayers) layer = at;
  }
  return layer;
}

}  // namespace

std::string modulePath(const layout::Structure& structure, int module) {
  const Model& model = *structure.model;
  const GraphId graph = structure.modules[module].graph;
  return (graph == model.mainGraph().id ? "" : layout::graphTitle(model, graph) + "/") +
         layout::pathOf(structure, module);
}

std::vector<ModuleFamily> moduleFamilies(const layout::Structure& structure, bool mergesLayers, int within) {
  std::vector<ModuleFamily> families;
  std::map<std::pair<int, std::string>, size_t> byStackAndName;
  for (int module = 0; module < std::ssize(structure.modules); ++module) {
    if (structure.modules[module].parent < 0 || module == within ||
        (within >= 0 && !structure.isInside(module, within)))
      continue;
    const std::string path = modulePath(structure, module);
    const int layer = mergesLayers ? layerAround(structure, module, within) : -1;
    // The layers together are the stack, which has its row.
    if (layer == module) continue;
    if (layer >= 0) {
      const std::string start = modulePath(structure, layer);
      const std::string name =
          path.starts_with(start) ? layout::namePattern(start) + path.substr(start.size()) : layout::namePattern(path);
      const auto [known, isNew] = byStackAndName.try_emplace({structure.modules[layer].parent, name}, families.size());
      if (!isNew) {
        ModuleFamily& family = families[known->second];
        family.modules.push_back(module);
        family.name = name;
        family.detail = fmt::format("×{}", family.modules.size());
        continue;
      }
    }
    families.push_back({path, counted(structure.modules[module].nodeCount, "node"), {module}});
  }
  return families;
}

std::vector<NodeId> nodesOfModule(const layout::Structure& structure, int module) {
  std::vector<NodeId> nodes;
  for (const NodeId node : structure.model->allNodes()) {
    if (structure.isInside(structure.moduleOfNode[node.index], module)) nodes.push_back(node);
  }
  return nodes;
}

std::vector<NodeId> nodesOfModules(const layout::Structure& structure, const std::vector<std::string>& keys) {
  const std::set<std::string> wanted(keys.begin(), keys.end());
  std::vector<bool> isWanted;  // A module comes after the one around it.
  for (const layout::Module& module : structure.modules)
    isWanted.push_back(wanted.contains(module.key) || (module.parent >= 0 && isWanted[module.parent]));
  std::vector<NodeId> nodes;
  for (const NodeId node : structure.model->allNodes()) {
    const int module = structure.moduleOfNode[node.index];
    if (module >= 0 && isWanted[module]) nodes.push_back(node);
  }
  return nodes;
}

Result<int> moduleNamed(const layout::Structure& structure, std::string_view name) {
  const std::string wanted = dottedPath(name);
  std::vector<int> whole;
  std::vector<int> ending;
  for (int module = 0; module < std::ssize(structure.modules); ++module) {
    if (structure.modules[module].parent < 0) continue;
    const std::string path = dottedPath(modulePath(structure, module));
    if (path.ends_with(wanted)) (path == wanted ? whole : ending).push_back(module);
  }
  const std::vector<int>& found = whole.empty() ? ending : whole;
  if (found.size() == 1) return found.front();
  if (found.empty()) return fail("the model has no module named {}; `onnxscope cost` lists its modules", name);
  std::vector<std::string> paths;
  for (const int module : found) paths.push_back(modulePath(structure, module));
  return fail("{} are named {}: {}", counted(std::ssize(found), "module"), name, listed(paths, "and", 4));
}

}  // namespace onnxscope

#include "app/services/by_module/module_index.h"

#include <algorithm>
#include <climits>
#include <ranges>

#include "core/base/guarded.h"
#include "core/layout/modules/scopes.h"
#include "core/shapes/infer.h"

namespace onnxscope {
namespace {

using ModulePath = std::vector<std::string>;

ModulePath splitAtDots(const std::string& text) {
  ModulePath parts;
  for (const auto part : std::views::split(text, '.')) parts.emplace_back(part.begin(), part.end());
  return parts;
}

// "act_1" is the second call of "act".
std::string withoutCallNumber(const std::string& name) {
  const size_t last = name.find_last_not_of("0123456789");
  return last != name.npos && last + 1 < name.size() && name[last] == '_' ? name.substr(0, last) : name;
}

// The TorchScript exporter repeats the name of a Sequential in those of its items: "/stem/stem.0/Conv".
ModulePath extendedBy(ModulePath path, const std::string& name) {
  const ModulePath parts = splitAtDots(name);
  const auto shared = std::ssize(parts) - 1;
  const bool repeats = shared <= std::ssize(path) && std::equal(parts.begin(), parts.end() - 1, path.end() - shared);
  path.insert(path.end(), repeats ? parts.end() - 1 : parts.begin(), parts.end());
  return path;
}

// An item's number says nothing without the name of its list: "layers.0.act" is "layers", "layers.0" and "act".
ModulePath withListNames(ModulePath path) {
  for (size_t i = 1; i < path.size(); ++i)
    if (!path[i].empty() && path[i][0] >= '0' && path[i][0] <= '9') path[i] = path[i - 1] + '.' + path[i];
  return path;
}

// Whether one path is the other with some names left out.
bool isSameModule(const ModulePath& written, const ModulePath& wanted) {
  size_t inWritten = 0;
  size_t inWanted = 0;
  while (inWritten < written.size() && inWanted < wanted.size()) {
    const bool isSame =
        written[inWritten] == wanted[inWanted] || withoutCallNumber(written[inWritten]) == wanted[inWanted];
    if (isSame || written.size() > wanted.size()) ++inWritten;
    if (isSame || written.size() <= wanted.size()) ++inWanted;
  }
  return written.size() > wanted.size() ? inWanted == wanted.size() : inWritten == written.size();
}

}  // namespace

ModuleIndex::ModuleIndex(const Model& model, const Progress& progress)
    : isData_(model.valueSlots()), positions_(model.nodeSlots()) {
  const layout::Folding folding = layout::findFolding(model, *orThrow(inferShapes(model, {}, progress)), progress);
  const layout::Scopes written = layout::readScopes(model, folding, progress);
  for (const ValueId id : model.allValues()) isData_[id.index] = folding.of(id) == layout::Fold::None;

  scopes_.resize(written.all.size());
  std::vector<ModulePath> paths(written.all.size());
  for (size_t scope = 1; scope < scopes_.size(); ++scope) {
    paths[scope] = extendedBy(paths[written.all[scope].parent], written.all[scope].name);
    scopes_[scope].path = withListNames(paths[scope]);
    const std::string& last = scopes_[scope].path.back();
    scopesByLastName_.emplace(last, scope);
    if (withoutCallNumber(last) != last) scopesByLastName_.emplace(withoutCallNumber(last), scope);
  }
  int position = 0;
  for (const NodeId id : model.sortedNodes(model.mainGraph().id)) {
    positions_[id.index] = position++;
    if (folding.of(id) != layout::Fold::None) continue;
    for (int scope = written.ofNode[id.index]; scope > 0; scope = written.all[scope].parent)
      scopes_[scope].nodes.push_back(id);
  }
}

std::map<std::string, std::vector<NodeId>> ModuleIndex::nodesOf(const std::vector<std::string>& modules) const {
  // By the number of names that are left out: a module and a scope that may be the same.
  std::multimap<ptrdiff_t, std::pair<std::string, size_t>> matches;
  for (const std::string& module : modules) {
    const ModulePath wanted = withListNames(splitAtDots(module));
    if (wanted.empty()) continue;
    const auto [begin, end] = scopesByLastName_.equal_range(wanted.back());
    for (const auto& [name, scope] : std::ranges::subrange(begin, end))
      if (isSameModule(scopes_[scope].path, wanted))
        matches.emplace(std::abs(std::ssize(scopes_[scope].path) - std::ssize(wanted)), std::pair(module, scope));
  }
  std::map<std::string, ptrdiff_t> bestOfModule;
  std::map<size_t, ptrdiff_t> bestOfScope;
  std::map<std::string, std::vector<NodeId>> found;
  for (const auto& [leftOut, match] : matches) {
    const auto& [module, scope] = match;
    if (bestOfScope.contains(scope) && bestOfScope[scope] < leftOut) continue;
    if (bestOfModule.try_emplace(module, leftOut).first->second < leftOut) continue;
    bestOfScope[scope] = leftOut;
    for (const NodeId id : scopes_[scope].nodes) found[module].push_back(id);
  }
  for (auto& [module, nodes] : found) {
    std::ranges::sort(nodes, {}, [this](NodeId id) { return positionOf(id); });
    nodes.erase(std::unique(nodes.begin(), nodes.end()), nodes.end());
  }
  return found;
}

}  // namespace onnxscope

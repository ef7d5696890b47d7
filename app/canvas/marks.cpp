#include "app/canvas/marks.h"

namespace onnxscope {
namespace {

template <class Key>
void addAll(std::set<Key>& to, const std::set<Key>& from) {
  to.insert(from.begin(), from.end());
}

template <class Key, class Mark>
void addAll(std::map<Key, Mark>& to, const std::map<Key, Mark>& from) {
  for (const auto& [key, mark] : from) to.insert_or_assign(to.end(), key, mark);
}

}  // namespace

void Marks::add(const Marks& other) {
  addAll(failed, other.failed);
  addAll(warned, other.warned);
  addAll(failedValues, other.failedValues);
  addAll(causes, other.causes);
  addAll(causeValues, other.causeValues);
  addAll(path, other.path);
  addAll(trail, other.trail);
  addAll(done, other.done);
  if (other.current) current = other.current;
  addAll(breakpoints, other.breakpoints);
  addAll(observedShapes, other.observedShapes);
  addAll(heat, other.heat);
  addAll(badges, other.badges);
  addAll(moduleHeat, other.moduleHeat);
  addAll(moduleBadges, other.moduleBadges);
  addAll(regions, other.regions);
  if (!other.regionsOwner.empty()) regionsOwner = other.regionsOwner;
  addAll(changedNodes, other.changedNodes);
  addAll(changedValues, other.changedValues);
}

}  // namespace onnxscope

#include "core/shapes/engine/trails.h"

#include <deque>
#include <set>
#include <unordered_set>

namespace onnxscope::shapes {

int32_t Trails::passThrough(Place place, int32_t origin) {
  steps_.push_back({place, origin});
  return static_cast<int32_t>(steps_.size() - 1);
}

int32_t Trails::join(int32_t a, int32_t b) {
  if (a < 0 || b < 0 || a == b) return std::max(a, b);
  steps_.push_back({{}, a, b});
  return static_cast<int32_t>(steps_.size() - 1);
}

std::vector<Place> Trails::all(int32_t origin) const { return walk(origin, Wanted::All); }

std::vector<Place> Trails::ends(int32_t origin) const { return walk(origin, Wanted::Ends); }

std::vector<Place> Trails::nearest(int32_t origin) const { return walk(origin, Wanted::Nearest); }

std::vector<Place> Trails::walk(int32_t origin, Wanted wanted) const {
  std::vector<Place> places;
  std::set<Place> listed;  // A place in a function or a loop has a step for each visit.
  std::unordered_set<int32_t> visited;
  for (std::deque<int32_t> pending{origin}; !pending.empty();) {
    const int32_t index = pending.front();
    pending.pop_front();
    if (index < 0 || !visited.insert(index).second) continue;
    const Step& step = steps_[index];
    if (!step.place.value) {
      pending.push_front(step.second);
      pending.push_front(step.first);
      continue;
    }
    if ((wanted != Wanted::Ends || step.first < 0) && listed.insert(step.place).second) places.push_back(step.place);
    if (wanted != Wanted::Nearest) pending.push_back(step.first);
  }
  return places;
}

}  // namespace onnxscope::shapes

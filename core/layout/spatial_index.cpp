#include "core/layout/spatial_index.h"

#include <bit>

#include "core/base/cancelling.h"

namespace onnxscope::layout {
namespace {

constexpr size_t leafSize = 4;

}  // namespace

SpatialIndex::SpatialIndex(std::vector<Entry> entries, const Progress& progress)
    : entries_(std::move(entries)), tree_(2 * std::bit_ceil(entries_.size() / leafSize + 1)) {
  if (!entries_.empty()) build(0, 0, entries_.size(), progress);
}

Rect SpatialIndex::build(size_t node, size_t first, size_t end, const Progress& progress) {
  if (end - first <= leafSize) {
    tree_[node] = entries_[first].bounds;
    for (size_t entry = first; entry < end; ++entry) tree_[node] = tree_[node].united(entries_[entry].bounds);
    return tree_[node];
  }
  throwIfCancelled(progress);
  Rect centres = Rect::around(entries_[first].bounds.centre());
  for (size_t entry = first; entry < end; ++entry) {
    centres = centres.united(Rect::around(entries_[entry].bounds.centre()));
  }
  const size_t middle = (first + end) / 2;
  const auto along = centres.width() > centres.height() ? &Point::x : &Point::y;
  std::nth_element(
      entries_.data() + first, entries_.data() + middle, entries_.data() + end,
      [along](const Entry& a, const Entry& b) { return a.bounds.centre().*along < b.bounds.centre().*along; });
  tree_[node] = build(2 * node + 1, first, middle, progress).united(build(2 * node + 2, middle, end, progress));
  return tree_[node];
}

std::vector<SpatialIndex::Entry> SpatialIndex::find(const Rect& area, double grain) const {
  std::vector<Entry> found;
  if (!entries_.empty()) collect(0, 0, entries_.size(), area, grain, found);
  return found;
}

void SpatialIndex::collect(size_t node, size_t first, size_t end, const Rect& area, double grain,
                           std::vector<Entry>& found) const {
  const Rect& bounds = tree_[node];
  if (!bounds.touches(area)) return;
  if (bounds.width() < grain && bounds.height() < grain) {
    found.push_back({bounds, entries_[first].item});
  } else if (end - first <= leafSize) {
    std::copy_if(entries_.data() + first, entries_.data() + end, std::back_inserter(found),
                 [&](const Entry& entry) { return entry.bounds.touches(area); });
  } else {
    collect(2 * node + 1, first, (first + end) / 2, area, grain, found);
    collect(2 * node + 2, (first + end) / 2, end, area, grain, found);
  }
}

}  // namespace onnxscope::layout

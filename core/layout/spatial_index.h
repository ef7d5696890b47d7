#pragma once

#include <vector>

#include "core/base/progress.h"
#include "core/layout/geometry.h"

namespace onnxscope::layout {

// A tree of bounding rectangles, so that a frame costs what is visible in it and not what the model holds.
class SpatialIndex {
 public:
  struct Entry {
    Rect bounds;
    int item = 0;
  };

  SpatialIndex() = default;
  explicit SpatialIndex(std::vector<Entry> entries, const Progress& progress = {});

  // What touches the area. Items that together are smaller than `grain` come as one of them, with the bounds of all.
  std::vector<Entry> find(const Rect& area, double grain = 0) const;

 private:
  Rect build(size_t node, size_t first, size_t end, const Progress& progress);
  void collect(size_t node, size_t first, size_t end, const Rect& area, double grain, std::vector<Entry>& found) const;

  std::vector<Entry> entries_;
  std::vector<Rect> tree_;  // The children of node n are 2n + 1 and 2n + 2, and each has half of its entries.
};

}  // namespace onnxscope::layout

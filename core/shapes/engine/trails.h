#pragma once

#include "core/shapes/value_shape.h"

namespace onnxscope::shapes {

// Where sizes came from: a graph of steps, into which Dim::origin points. A step is a place, or a junction of two.
class Trails {
 public:
  int32_t passThrough(Place place, int32_t origin);
  int32_t join(int32_t a, int32_t b);
  size_t size() const { return steps_.size(); }

  // These list the nearest first.
  std::vector<Place> all(int32_t origin) const;
  std::vector<Place> ends(int32_t origin) const;
  // The first place on each way back.
  std::vector<Place> nearest(int32_t origin) const;

 private:
  enum class Wanted { All, Ends, Nearest };

  struct Step {
    Place place;
    int32_t first = -1;
    int32_t second = -1;
  };

  std::vector<Place> walk(int32_t origin, Wanted wanted) const;

  std::vector<Step> steps_;
};

}  // namespace onnxscope::shapes

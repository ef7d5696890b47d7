#pragma once

#include "core/model/model.h"
#include "core/shapes/shapes.h"

namespace onnxscope {

// The axes of one name, in sets that the graph needs equal, or that every caller keeps so, in the order of the axes.
// `fresh` is inferred with a symbol of its own for each dynamic axis.
class AxisLinks {
 public:
  AxisLinks(const Model& model, const Shapes& fresh);

  // False when unknown shapes may hide a link.
  bool isComplete() const { return isComplete_; }
  std::vector<std::vector<Place>> groupsOf(const std::vector<Place>& axes) const;

 private:
  std::map<Place, size_t> groupOfAxis_;
  bool isComplete_ = true;
};

}  // namespace onnxscope

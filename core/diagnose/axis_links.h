#pragma once

#include "core/model/model.h"
#include "core/shapes/shapes.h"

namespace onnxscope {

// Which input axes of one name belong together: those that the graph needs equal, or broadcasts together.
class AxisLinks {
 public:
  // `fresh` is inferred with a symbol of its own for each dynamic axis.
  AxisLinks(const Model& model, ShapesPtr fresh);

  // False when unknown shapes may hide a link.
  bool isComplete() const { return isComplete_; }
  // In the order of the axes.
  std::vector<std::vector<Place>> groupsOf(const std::vector<Place>& axes) const;
  const Shapes& fresh() const { return *fresh_; }

 private:
  void linkEqualSizes(const std::vector<Expr>& sizes);
  void link(const std::vector<std::string>& a, const std::vector<std::string>& b);
  std::string nameOf(const std::string& identifier) const;
  Place root(Place axis) const;

  const Model& model_;
  ShapesPtr fresh_;
  std::map<std::string, Place, std::less<>> axisOf_;
  mutable std::map<Place, Place> parents_;
  bool isComplete_ = true;
};

}  // namespace onnxscope

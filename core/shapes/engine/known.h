#pragma once

#include <span>
#include <stdexcept>

#include "core/shapes/value_shape.h"
#include "core/symbolic/algebra.h"

namespace onnxscope::shapes {

using Shape = std::vector<Dim>;

// A view of axes or elements. An index may count from the end, and one out of range throws std::out_of_range, which
// the engine takes for a malformed node.
class Axes {
 public:
  Axes() = default;
  Axes(const Shape& shape) : dims_(shape) {}
  // For arguments only: the list dies with the statement.
  Axes(std::initializer_list<Dim> dims) : dims_(dims.begin(), dims.size()) {}
  explicit Axes(std::span<const Dim> dims) : dims_(dims) {}

  int size() const { return static_cast<int>(dims_.size()); }
  bool empty() const { return dims_.empty(); }
  auto begin() const { return dims_.begin(); }
  auto end() const { return dims_.end(); }

  const Dim& operator[](int64_t index) const { return dims_[position(index, size() - 1)]; }
  Axes before(int64_t index) const { return Axes(dims_.first(position(index, size()))); }
  Axes from(int64_t index) const { return Axes(dims_.subspan(position(index, size()))); }

  Shape copy() const { return {begin(), end()}; }
  Shape with(int64_t index, const Dim& replacement) const;
  Shape without(int64_t index) const;
  // When all are numbers.
  std::optional<Dims> numbers() const;

 private:
  size_t position(int64_t index, int last) const {
    if (index < 0) index += size();
    if (index < 0 || index > last) throw std::out_of_range("axis");
    return static_cast<size_t>(index);
  }

  std::span<const Dim> dims_;
};

Shape join(std::initializer_list<Axes> parts);
Shape shapeOf(const Dims& numbers);
Expr productOf(Axes axes);
// That one of the axes is 0.
Condition isEmpty(Axes axes);

// The least and greatest elements of an integer tensor. Both do occur, unless it is empty.
struct Extremes {
  Dim least;
  Dim greatest;
  bool consecutive = false;     // Each element is 1 more than the one before.
  bool overIterations = false;  // They occur in some iteration of a loop, not in each.
};

struct Known;

struct Sequence {
  Dim length;
  std::optional<std::vector<Known>> items;
};

// All that the engine tracks of a value.
struct Known : ValueShape {
  std::shared_ptr<const Extremes> extremes;
  std::shared_ptr<const Sequence> sequence;  // Set for a sequence, and for an optional that may hold one.
  int32_t reason = -1;                       // Why inference lost something here: see Shapes::Data::reasons.
  bool absent = false;                       // An input of a function that the call leaves out.
};

using Inputs = std::span<const Known* const>;

// The most elements that rules compute with.
inline constexpr int64_t mostElements = 64;

}  // namespace onnxscope::shapes

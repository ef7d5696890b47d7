#pragma once

#include <functional>
#include <unordered_map>

#include "core/model/model.h"
#include "core/shapes/shapes.h"
#include "core/symbolic/algebra.h"

namespace onnxscope {

struct ShapeListing {
  const Model& model;
  const Shapes& symbolic;
  ShapesPtr concrete;  // Null unless sizes were given.
  Sizes sizes;

  // Inputs, weights and then node outputs, graph by graph.
  std::vector<ValueId> values() const;
  std::span<const Conflict> conflicts() const { return (concrete ? *concrete : symbolic).conflicts(); }
};

// The JSON of a large model is long, so it is handed over line by line.
using LineSink = std::function<void(std::string_view)>;
void writeShapesJson(const ShapeListing& listing, const LineSink& print);

// "float32", "sequence of int64".
std::string typeText(const ValueShape& shape);

// Thousands of tensors share a few expressions, so each is written once.
class ShapeWriter {
 public:
  explicit ShapeWriter(std::function<std::string(const Expr&)> axisText) : axisText_(std::move(axisText)) {}

  std::string text(const ValueShape& shape);

 private:
  std::function<std::string(const Expr&)> axisText_;
  std::unordered_map<Expr, std::string> texts_;
};

}  // namespace onnxscope

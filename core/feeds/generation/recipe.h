#pragma once

#include "core/feeds/feed_plan.h"

namespace onnxscope {

// How the elements of a generated input are made.
struct Recipe {
  enum class Kind {
    Random,     // From `low` up to but not including `high`.
    Listed,     // `values`, repeated.
    Positions,  // `low`, `low` + 1 and so on along the last axis, wrapping round at `high`.
  };

  Kind kind = Kind::Random;
  double low = 0;
  double high = 1;
  bool whole = false;
  std::vector<double> values;
  std::vector<std::string> words;  // What random strings are picked from, if not from a pangram.

  static Recipe constant(double value) { return {.kind = Kind::Listed, .values = {value}}; }
};

// Values that the model accepts: first by what the graph does with the input, then by its name, then by its type.
Recipe recipeFor(const Model& model, const Shapes& symbolic, const FeedShapes& shapes, ValueId input, ElementType type,
                 const Dims& dims);
// Random, but within any table that the input indexes.
Recipe randomRecipeFor(const Model& model, const Shapes& symbolic, const FeedShapes& shapes, ValueId input,
                       ElementType type);

// The same elements on every machine.
Result<Tensor> generate(const Recipe& recipe, ElementType type, const Dims& dims, uint64_t seed);

}  // namespace onnxscope

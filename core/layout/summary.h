#pragma once

#include "core/model/model.h"
#include "core/shapes/shapes.h"

namespace onnxscope::layout {

// The work of one run in matrix products, convolutions, attention and recurrent layers.
struct MultiplyAdds {
  std::vector<Expr> terms;  // Their sum. Mostly there is one; a sum that grows too long goes on in the next.
  int uncountedNodes = 0;   // Their sizes are unknown, or they lie in a subgraph or a function.

  std::optional<double> evaluate(const Sizes& sizes) const;
};

// A model in figures. Counts are doubles, since a file may claim sizes whose sum no integer holds.
struct Summary {
  std::vector<std::pair<std::string, int>> operators;  // Most frequent first; subgraphs and functions included.
  int weights = 0;  // Initializers, and Constant nodes that hold a table of floating-point numbers.
  double parameters = 0;
  double bytes = 0;
  double externalBytes = 0;
  std::map<ElementType, double> parametersByType;
  MultiplyAdds multiplyAdds;
};

Summary summarise(const Model& model, const Shapes& shapes);

}  // namespace onnxscope::layout

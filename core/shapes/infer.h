#pragma once

#include "core/base/progress.h"
#include "core/base/result.h"
#include "core/shapes/shapes.h"
#include "core/tensor/tensor.h"

namespace onnxscope {

// What is really fed to an input. It replaces the declared shape, whatever that says.
struct InputFact {
  Dims dims;
  std::optional<Tensor> data;  // Small tensors take part in shape arithmetic.
};

struct InferenceOptions {
  enum class Symbols {
    AsDeclared,
    FreshPerDynamicAxis,  // Shows which shared names the graph needs, and which are accidents.
    FreshPerAxis,         // Frees the fixed input axes too.
  };

  Symbols symbols = Symbols::AsDeclared;
  std::map<ValueId, InputFact> inputs;  // With any, it is of one run, in which the inputs left out take their defaults.
  Sizes sizes;                          // Numbers in place of these symbols, on the inputs that have no fact.
  // Tries a change without editing the model: each node's rule sees what this leaves of copies of the node and its
  // inputs, one per slot. It may add inputs.
  std::function<void(Node& node, std::vector<ValueShape>& inputs)> rewrite;
};

// Starts from the graph inputs; stored shapes are used only after an operator that has no rule.
// Copes with any model that loads, and fails only when cancelled.
Result<ShapesPtr> inferShapes(const Model& model, const InferenceOptions& options = {}, const Progress& progress = {});

// Sizes that need no assumption, and so hold for empty tensors too, at the price of longer expressions. `usual` is
// what inferShapes() gave with the same options, and is handed back if it serves. Its requirements are the ones to
// go by, since the result takes them for granted.
Result<ShapesPtr> inferExactShapes(const Model& model, const InferenceOptions& options, const ShapesPtr& usual,
                                   const Progress& progress = {});

}  // namespace onnxscope

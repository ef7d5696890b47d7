#pragma once

#include "core/base/progress.h"
#include "core/rewrite/evaluator.h"
#include "core/shapes/shapes.h"

namespace onnxscope {

struct SimplifyOptions {
  Evaluator evaluate;
  // Whether input axes of one name may be taken for equal. Runtimes do not enforce that.
  bool trustsAxisNames = true;
  // Fusions, and arithmetic on constants, may round floats otherwise than the runtime did. A few models magnify that.
  bool mayRoundDifferently = true;
};

struct Simplification {
  struct Step {
    std::string title;  // "Fold constants".
    int64_t count = 0;
  };
  struct Omission {
    std::string title;
    int64_t count = 0;
    int64_t opset = 0;  // The opset that it needs.
  };

  ModelPtr model;
  std::vector<Step> steps;  // The most frequent first. With none, `model` is the original.
  std::vector<Omission> omissions;
};

// Gives a model with the same interface and fewer nodes, which computes the same wherever the original runs.
// However many rewrites that takes, shapes are inferred at most a few times.
Result<Simplification> simplify(const ModelPtr& model, const SimplifyOptions& options, const Progress& progress = {});

// Only folds: constants, known sizes and decided Ifs, among these nodes and those that they are computed from.
// Null if there is nothing to fold.
Result<ModelPtr> foldConstantsFor(const ModelPtr& model, std::span<const NodeId> nodes, const Evaluator& evaluate,
                                  const Progress& progress = {});

}  // namespace onnxscope

#pragma once

#include <functional>

#include "core/base/progress.h"
#include "core/rewrite/evaluator.h"
#include "core/tensor/precision/weight_rows.h"

namespace onnxscope::int8 {

// A float32 weight that can be stored in int8, with the node that reads it.
struct Layer {
  enum class Kind {
    Convolution,  // It can compute in integers, with scales that are fixed by calibration.
    Product,      // It can compute in integers, with a scale that is found on each run.
    Table,        // A Gather of rows.
    Other,
  };

  Kind kind = Kind::Other;
  Use reader;
  ValueId stored;  // What the reader reads, or what a Transpose before it does.
  WeightPtr weight;
  RowLayout layout;
  bool isStoredByColumn = false;  // A matrix whose columns are the layout's rows.
  bool isReadByColumn = false;
  bool isShared = false;  // Another layer has the same weight, so it must be rounded alike for both.
  // A constant with one number for each row: the node's own, or that of an Add after it. No node if there is none.
  Use bias;
};

// Computes what follows from the weights alone, and folds norms and scales into convolutions, so that layers read
// their weights directly. Throws an Error when cancelled.
ModelPtr withFoldedWeights(const ModelPtr& model, const Evaluator& evaluate, const Progress& progress);

// In the main graph and its subgraphs, in the order in which they run.
std::vector<Layer> findLayers(const ModelPtr& model);

// Throws an Error if the weight cannot be read, or when cancelled.
void forEachRow(const Layer& layer, const std::function<void(int64_t row, std::span<const float>)>& visit,
                const Progress& progress = {});

}  // namespace onnxscope::int8

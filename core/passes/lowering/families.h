#pragma once

#include "core/passes/lowering/operators.h"

// Each file of this folder that is named below has the lowerings of one family of operators.
namespace onnxscope::lowering {

using Family = std::vector<Lowering>;

Family attentionLowerings();        // attention.cpp
Family einsumLowerings();           // einsum.cpp
Family functionLowerings();         // functions.cpp
Family fusedLowerings();            // fused.cpp
Family integerLowerings();          // integers.cpp
Family machineLearningLowerings();  // machine_learning.cpp
Family maskLowerings();             // masks.cpp
Family normalizationLowerings();    // normalization.cpp
Family quantizedLowerings();        // quantized.cpp
Family standardLowerings();         // standard.cpp
Family treeLowerings();             // trees.cpp
Family typeLowerings();             // types.cpp

// machine_learning.cpp. Applies the node's post_transform.
Var postTransformed(Builder& b, Var scores);
// The label of the greatest score in each row.
Var bestLabel(Var scores, const Dims& labels);
// [rows, features] of float32.
Var featureRows(Builder& b);

}  // namespace onnxscope::lowering

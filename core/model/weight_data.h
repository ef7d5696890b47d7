#pragma once

#include <functional>

#include "core/model/ids.h"
#include "core/model/weight.h"

// For work on weights that must not hold them all in memory.
namespace onnxscope {

// A weight that is computed each time that it is read or saved. `compute` must be thread-safe, and give numbers of
// that type and shape.
WeightPtr derivedWeight(ElementType type, Dims dims, std::function<Result<Tensor>()> compute);
bool isDerived(const Weight& weight);

// `count` elements from `first` on, as a list. Raw data in a file is read without the rest.
Result<Tensor> readElements(const Weight& weight, int64_t first, int64_t count);
bool readsInParts(const Weight& weight);

// Of the initializers and the tensors in attributes, such as those of Constant nodes.
int64_t weightBytes(const Model& model);

}  // namespace onnxscope

#pragma once

#include <functional>

#include "core/model/ids.h"
#include "core/tensor/tensor.h"

namespace onnxscope {

// Why the tensor is not what the input declares: "axis 1 of image is 224, but the model takes 3". Empty if it is.
std::string misfitText(const Model& model, ValueId input, const Tensor& fed);

// A change to a feed that makes it fit.
struct Adaptation {
  std::string title;   // "Transpose image from NHWC to NCHW and cast it to float32".
  std::string python;  // The same for the user's program: "x.transpose(0, 3, 1, 2).astype(np.float32)".
  std::function<Result<Tensor>(const Tensor&)> apply;  // Fails where a cast would change an integer.
};

// Casts, added or dropped axes of size 1 and transposes, alone or together, after which the feed has the declared
// type and shape. The likeliest comes first. None if it fits already or nothing helps. Reads no elements.
std::vector<Adaptation> adaptationsFor(const Model& model, ValueId input, const Tensor& fed);

}  // namespace onnxscope

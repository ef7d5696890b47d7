#pragma once

#include <functional>

#include "core/tensor/tensor.h"

// One array in numpy's format, whether it is a file or a member of an npz.
namespace onnxscope {

// Fills the whole span with the next bytes, or fails.
using ReadBytes = std::function<Result<>(std::span<std::byte>)>;

// `size` is how many bytes there are to read.
Result<Tensor> decodeNpy(const ReadBytes& read, int64_t size, ElementType untyped);

// The header and then the bytes of the body.
struct EncodedNpy {
  std::string header;
  Tensor body;
};

Result<EncodedNpy> encodeNpy(const Tensor& tensor);

}  // namespace onnxscope

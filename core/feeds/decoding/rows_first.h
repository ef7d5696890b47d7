#pragma once

#include "core/feeds/decoding/loop.h"

// The loop reckons in [rows, tokens], and some models take [tokens, rows].
namespace onnxscope::decoding {

inline bool isSequenceFirst(const Binding& binding, size_t rank) {
  return rank == 2 && binding.axis == 0 && !binding.isCache() && binding.role != Role::Stream;
}

// Transposes a feed that is sequence-first, so doing it again gives the model's own order back.
inline Tensor rowsFirst(const Tensor& fed, const Binding& binding) {
  if (!isSequenceFirst(binding, fed.dims().size())) return fed;
  const int64_t height = fed.dims()[0];
  const int64_t width = fed.dims()[1];
  std::vector<double> values(fed.count());
  for (int64_t i = 0; i < fed.count(); ++i) values[i % width * height + i / width] = fed.number(i);
  return Tensor::of({width, height}, values).cast(fed.type()).value();
}

}  // namespace onnxscope::decoding

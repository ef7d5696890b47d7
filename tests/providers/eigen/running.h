#pragma once

#include "providers/eigen/eigen_provider.h"
#include "tests/support/models.h"

namespace onnxscope {

inline RunResult runText(std::string_view text, const NamedData& feeds = {}, const RunOptions& options = {}) {
  return makeEigenProvider({.fallback = false})->run(modelFromText(text), feeds, options).value();
}

// The elements of the output y, as "1 2 3", or else the failure.
inline std::string textOf(const RunResult& result) {
  if (result.failure) return result.failure->message;
  const Tensor& y = result.outputs.at("y").tensor;
  std::string text;
  for (int64_t i = 0; i < y.count(); ++i) text += (i > 0 ? " " : "") + y.text(i);
  return text;
}

}  // namespace onnxscope

#pragma once

#include "core/model/format/encode.h"
#include "core/model/format/fields.h"
#include "core/model/load.h"
#include "core/platform/atomic_file.h"
#include "tests/support/models.h"
#include "tests/support/scratch.h"
#include "tests/support/test.h"

namespace onnxscope {

// The bytes of y = x + w, where w has `count` floats that lie where the entries say.
inline std::string externalModel(const Metadata& entries, int64_t count = 2) {
  const ModelPtr model = modelFromText(
      fmt::format("g (float[{0}] x) => (float[{0}] y) <float[{0}] w = {{0}}> {{ y = Add(x, w) }}", count));
  return format::encodeModel(*model, [&](const WeightPtr&) { return entries; }).str();
}

inline WeightPtr weightOf(const ModelPtr& model, std::string_view name = "w") {
  return model->value(valueNamed(*model, name)).weight;
}

inline Tensor ramp(int64_t count, float first = 0) {
  std::vector<float> values(count);
  for (float& value : values) value = first++;
  return Tensor::of({count}, values);
}

}  // namespace onnxscope

#pragma once

#include "core/model/model.h"
#include "core/shapes/value_shape.h"

namespace onnxscope {

// An axis of a decoder's key cache, and the axis of its value cache that counts the same things.
struct CacheAxisPair {
  Place key;
  Place value;
};

// The dynamic axes of inputs whose names differ only as "past.0.key" and "past.0.value" do, or "k_cache" and "v_cache".
std::vector<CacheAxisPair> cacheAxisPairs(const Model& model);

}  // namespace onnxscope

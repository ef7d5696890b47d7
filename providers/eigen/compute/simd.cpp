#include "providers/eigen/compute/simd.h"

namespace onnxscope::eigen {

extern const Simd avx2Simd;

const Simd& simd() {
#ifdef WITH_AVX2_COPY
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return avx2Simd;
#endif
  return baselineSimd;
}

}  // namespace onnxscope::eigen

#include "providers/eigen/compute/simd.h"

namespace onnxscope::eigen {

extern const Simd baselineSimd, avx2Simd, avx512Simd;

std::vector<const Simd*> supportedSimd() {
  std::vector<const Simd*> copies{&baselineSimd};
#ifdef WITH_X86_COPIES
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) copies.push_back(&avx2Simd);
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq")) copies.push_back(&avx512Simd);
#endif
  return copies;
}

const Simd& simd() {
  static const Simd* const fastest = supportedSimd().back();
  return *fastest;
}

}  // namespace onnxscope::eigen

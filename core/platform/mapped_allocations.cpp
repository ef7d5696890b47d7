#include "core/platform/mapped_allocations.h"

#include <malloc.h>

namespace onnxscope {

MappedAllocations::MappedAllocations() { ::mallopt(M_MMAP_THRESHOLD, 256 << 10); }

// Once a threshold is set, glibc no longer raises it by itself. These are the values that it would end at.
MappedAllocations::~MappedAllocations() {
  ::mallopt(M_MMAP_THRESHOLD, 32 << 20);
  ::mallopt(M_TRIM_THRESHOLD, 64 << 20);
}

}  // namespace onnxscope

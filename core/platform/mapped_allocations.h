#pragma once

namespace onnxscope {

// While it lives, large blocks get pages of their own, which go back to the system when they are freed. A runtime frees
// each weight of a file once it has copied it, and on the heap that leaves holes which the next copy does not fit.
class MappedAllocations {
 public:
  MappedAllocations();
  MappedAllocations(const MappedAllocations&) = delete;
  ~MappedAllocations();
};

}  // namespace onnxscope

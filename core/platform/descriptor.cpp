#include "core/platform/descriptor.h"

#include <unistd.h>

#include "core/platform/io.h"

namespace onnxscope {

Descriptor::Descriptor(int number, const char* purpose) : number_(number) {
  if (number < 0) throwErrno(purpose);
}

Descriptor& Descriptor::operator=(Descriptor&& other) noexcept {
  std::swap(number_, other.number_);
  return *this;
}

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

}  // namespace onnxscope

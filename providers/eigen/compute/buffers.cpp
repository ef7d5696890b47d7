#include "providers/eigen/compute/buffers.h"

#include <cstdlib>
#include <map>
#include <mutex>

#include "core/base/limits.h"
#include "core/base/text.h"
#include "providers/eigen/compute/reject.h"

namespace onnxscope::eigen {
namespace {

constexpr int64_t smallestRecycled = 64 << 10;
constexpr int64_t mostBytesKept = 256 << 20;
constexpr int64_t alignment = 64;

class Spares {
 public:
  std::shared_ptr<std::byte> take(int64_t bytes) {
    const std::scoped_lock lock(mutex_);
    void* block = nullptr;
    if (const auto spare = blocks_.lower_bound(bytes); spare != blocks_.end() && spare->first <= 2 * bytes) {
      std::tie(bytes, block) = *spare;
      kept_ -= bytes;
      blocks_.erase(spare);
    } else {
      bytes = (bytes + alignment - 1) / alignment * alignment;
      block = std::aligned_alloc(alignment, bytes);
      if (!block) reject("there is not enough memory for a result of {}", byteSizeText(bytes));
    }
    return {static_cast<std::byte*>(block), [this, bytes](std::byte* freed) { keep(freed, bytes); }};
  }

  void addUsers(int change) {
    const std::scoped_lock lock(mutex_);
    users_ += change;
    trim();
  }

 private:
  void keep(void* block, int64_t bytes) {
    const std::scoped_lock lock(mutex_);
    blocks_.emplace(bytes, block);
    kept_ += bytes;
    trim();
  }

  void trim() {
    while (kept_ > (users_ > 0 ? mostBytesKept : 0)) {
      const auto largest = std::prev(blocks_.end());
      kept_ -= largest->first;
      std::free(largest->second);
      blocks_.erase(largest);
    }
  }

  std::mutex mutex_;
  std::multimap<int64_t, void*> blocks_;
  int64_t kept_ = 0;
  int users_ = 0;
};

// Never destroyed, since a tensor may outlive every static object.
Spares& spares() {
  static auto* const instance = new Spares;
  return *instance;
}

}  // namespace

int64_t requireWithinLimits(ElementType type, const Dims& dims) {
  require(std::ssize(dims) <= limits::rank, "the result would have {} axes, and the limit is {}", dims.size(),
          limits::rank);
  const int64_t width = type == ElementType::String ? int64_t{sizeof(std::string)} : elementBytes(type);
  require(width > 0, "the result would have no element type");
  for (const int64_t size : dims) require(size >= 0, "the result would be {}, which has a negative size", dims);
  const std::optional<int64_t> count = elementCount(dims);
  if (!count || *count > limits::tensorBytes / width) {
    reject("the result would be {} {}, and the limit for a tensor is {}", type, dims,
           byteSizeText(limits::tensorBytes));
  }
  return *count * width;
}

Tensor allocate(ElementType type, Dims dims) {
  const int64_t bytes = requireWithinLimits(type, dims);
  if (bytes < smallestRecycled || type == ElementType::String) return orReject(Tensor::allocate(type, std::move(dims)));
  return Tensor::wrap(type, std::move(dims), spares().take(bytes));
}

Tensor zeros(ElementType type, Dims dims) {
  Tensor tensor = allocate(type, std::move(dims));
  if (const auto bytes = tensor.mutableBytes(); !bytes.empty()) std::memset(bytes.data(), 0, bytes.size());
  return tensor;
}

Tensor reuseOrAllocate(const Tensor& input) { return input.isUnique() ? input : allocate(input.type(), input.dims()); }

BufferRecycling::BufferRecycling() { spares().addUsers(1); }
BufferRecycling::~BufferRecycling() { spares().addUsers(-1); }

}  // namespace onnxscope::eigen

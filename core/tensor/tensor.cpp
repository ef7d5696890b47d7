#include "core/tensor/tensor.h"

#include <algorithm>
#include <new>

#include "core/base/limits.h"
#include "core/base/text.h"

namespace onnxscope {
namespace {

constexpr std::align_val_t simdAlignment{64};

std::shared_ptr<void> ownedStrings(std::vector<std::string> strings) {
  const auto owner = std::make_shared<std::vector<std::string>>(std::move(strings));
  return {owner, owner->data()};
}

std::shared_ptr<void> alignedBytes(size_t size) {
  return {operator new(size, simdAlignment), [](void* bytes) { operator delete(bytes, simdAlignment); }};
}

Result<int64_t> checkedCount(ElementType type, const Dims& dims) {
  if (type != ElementType::String && bitWidth(type) == 0) return fail("The tensor has no known element type");
  if (std::ssize(dims) > limits::rank) return fail("A tensor has {} axes; the limit is {}", dims.size(), limits::rank);
  if (std::ranges::any_of(dims, [](int64_t size) { return size < 0; })) {
    return fail("The shape {} has a negative size", dimsText(dims));
  }
  const auto count = elementCount(dims);
  const int64_t width = type == ElementType::String ? sizeof(std::string) : elementBytes(type);
  if (!count || *count > limits::tensorBytes / width) {
    return fail("{} {} is larger than the limit of {} for one tensor", typeName(type), dimsText(dims),
                byteSizeText(limits::tensorBytes));
  }
  return *count;
}

int64_t packedSize(ElementType type, int64_t count) { return (count * bitWidth(type) + 7) / 8; }

void unpack(std::span<const std::byte> packed, Tensor& tensor) {
  const int bits = bitWidth(tensor.type());
  const bool extendSign = isInteger(tensor.type()) && isSigned(tensor.type());
  const auto out = tensor.mutableAs<uint8_t>();
  for (size_t i = 0; i < out.size(); ++i) {
    const auto top = static_cast<uint8_t>(std::to_integer<int>(packed[i * bits / 8]) << (8 - bits - i * bits % 8));
    out[i] = static_cast<uint8_t>((extendSign ? static_cast<int8_t>(top) : top) >> (8 - bits));
  }
}

}  // namespace

Result<Tensor> Tensor::allocate(ElementType type, Dims dims) {
  const auto count = checkedCount(type, dims);
  if (!count) return fail(count.error());
  Tensor tensor;
  tensor.type_ = type;
  tensor.dims_ = std::move(dims);
  tensor.count_ = *count;
  try {
    tensor.data_ =
        type == ElementType::String ? ownedStrings(std::vector<std::string>(*count)) : alignedBytes(tensor.byteCount());
  } catch (const std::bad_alloc&) {
    return fail("There is not enough memory for {} {}", typeName(type), dimsText(tensor.dims_));
  }
  return tensor;
}

Result<Tensor> Tensor::zeros(ElementType type, Dims dims) {
  auto tensor = allocate(type, std::move(dims));
  if (tensor && tensor->byteCount() > 0) std::memset(tensor->data_.get(), 0, tensor->byteCount());
  return tensor;
}

Tensor Tensor::wrap(ElementType type, Dims dims, std::shared_ptr<std::byte> bytes) {
  Tensor tensor;
  tensor.type_ = type;
  tensor.count_ = elementCount(dims).value_or(0);
  tensor.dims_ = std::move(dims);
  tensor.data_ = std::move(bytes);
  return tensor;
}

Result<Tensor> Tensor::fromPacked(ElementType type, Dims dims, std::span<const std::byte> bytes) {
  if (type == ElementType::String) return fail("Strings cannot be stored as raw bytes");
  const auto count = checkedCount(type, dims);
  if (!count) return fail(count.error());
  if (std::ssize(bytes) != packedSize(type, *count)) {
    return fail("{} {} takes {}, but its data has {}", typeName(type), dimsText(dims),
                counted(packedSize(type, *count), "byte"), bytes.size());
  }
  auto tensor = allocate(type, std::move(dims));
  if (!tensor) return tensor;
  if (bitWidth(type) < 8) {
    unpack(bytes, *tensor);
  } else if (type == ElementType::Bool) {
    std::ranges::transform(bytes, tensor->mutableAs<bool>().begin(), [](std::byte b) { return b != std::byte{0}; });
  } else if (!bytes.empty()) {
    std::memcpy(tensor->mutableBytes().data(), bytes.data(), bytes.size());
  }
  return tensor;
}

Tensor Tensor::ofStrings(Dims dims, std::vector<std::string> strings) {
  Tensor tensor = wrap(ElementType::String, std::move(dims), nullptr);
  strings.resize(tensor.count_);
  tensor.data_ = ownedStrings(std::move(strings));
  return tensor;
}

std::string Tensor::packed() const {
  const int bits = bitWidth(type_);
  if (byteCount() == 0) return {};
  if (bits >= 8) return {static_cast<const char*>(data_.get()), byteCount()};
  std::string result(packedSize(type_, count_), '\0');
  const auto codes = as<uint8_t>();
  for (size_t i = 0; i < codes.size(); ++i) {
    result[i * bits / 8] |= static_cast<char>((codes[i] & ((1 << bits) - 1)) << (i * bits % 8));
  }
  return result;
}

std::vector<int64_t> Tensor::integers() const {
  std::vector<int64_t> values(count_);
  for (int64_t i = 0; i < count_; ++i) values[i] = integer(i);
  return values;
}

Tensor Tensor::reshaped(Dims dims) const {
  Tensor tensor = *this;
  tensor.dims_ = std::move(dims);
  return tensor;
}

Tensor Tensor::clone() const {
  if (type_ == ElementType::String) return ofStrings(dims_, {as<std::string>().begin(), as<std::string>().end()});
  Tensor tensor = *this;
  tensor.data_ = alignedBytes(byteCount());
  if (byteCount() > 0) std::memcpy(tensor.data_.get(), data_.get(), byteCount());
  return tensor;
}

bool Tensor::operator==(const Tensor& other) const {
  if (type_ != other.type_ || dims_ != other.dims_) return false;
  if (data_ == other.data_ || count_ == 0) return true;
  if (type_ == ElementType::String) return std::ranges::equal(as<std::string>(), other.as<std::string>());
  return std::memcmp(data_.get(), other.data_.get(), byteCount()) == 0;
}

}  // namespace onnxscope

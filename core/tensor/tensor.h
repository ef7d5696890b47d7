#pragma once

#include <cstring>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/base/result.h"
#include "core/tensor/dims.h"
#include "core/tensor/element_type.h"

namespace onnxscope {

// A row-major array. Copies share their elements, so only whoever made a tensor writes to it.
// An element of a 2- or 4-bit type takes a byte: the integers as int8_t or uint8_t, Float4E2M1 as its code.
class Tensor {
 public:
  Tensor() = default;

  // Elements are not initialised. Fails on a negative size, or past limits::rank or limits::tensorBytes.
  static Result<Tensor> allocate(ElementType type, Dims dims);
  static Result<Tensor> zeros(ElementType type, Dims dims);
  // Takes memory that someone else manages, such as a shared mapping or a runtime's output.
  static Tensor wrap(ElementType type, Dims dims, std::shared_ptr<std::byte> bytes);
  // From ONNX's raw layout, in which the 2- and 4-bit types are packed. Fails unless the length fits.
  static Result<Tensor> fromPacked(ElementType type, Dims dims, std::span<const std::byte> bytes);
  static Tensor ofStrings(Dims dims, std::vector<std::string> strings);

  // There must be one value per element.
  template <class T>
  static Tensor of(Dims dims, const std::vector<T>& values) {
    Tensor tensor = allocate(elementTypeOf<T>, std::move(dims)).value();
    for (int64_t i = 0; i < tensor.count(); ++i) tensor.mutableAs<T>()[i] = values.at(i);
    return tensor;
  }

  ElementType type() const { return type_; }
  const Dims& dims() const { return dims_; }
  int rank() const { return static_cast<int>(dims_.size()); }
  int64_t count() const { return count_; }

  // Empty for strings.
  std::span<const std::byte> bytes() const { return {static_cast<const std::byte*>(data_.get()), byteCount()}; }
  std::span<std::byte> mutableBytes() { return {static_cast<std::byte*>(data_.get()), byteCount()}; }
  // ONNX's raw layout.
  std::string packed() const;

  // T has the width of an element; it is std::string for strings.
  template <class T>
  std::span<const T> as() const {
    return {static_cast<const T*>(data_.get()), static_cast<size_t>(count_)};
  }
  template <class T>
  std::span<T> mutableAs() {
    return {static_cast<T*>(data_.get()), static_cast<size_t>(count_)};
  }

  // One element of any numeric type, converted. For bulk work, cast() first.
  double number(int64_t index) const;
  int64_t integer(int64_t index) const;
  std::vector<int64_t> integers() const;
  // The shortest text that reads back as the same element.
  std::string text(int64_t index) const;

  // Shares the elements. The count must stay the same.
  Tensor reshaped(Dims dims) const;
  Tensor clone() const;
  // As ONNX's Cast, between any two numeric types or strings. `saturate` applies to the float8 types.
  Result<Tensor> cast(ElementType to, bool saturate = true) const;
  // True when no other tensor shares the elements, so that they may be overwritten.
  bool isUnique() const { return data_.use_count() == 1; }

  // The same type, shape and bits.
  bool operator==(const Tensor& other) const;

 private:
  size_t byteCount() const { return static_cast<size_t>(count_) * elementBytes(type_); }

  ElementType type_ = ElementType::Undefined;
  Dims dims_;
  int64_t count_ = 0;
  std::shared_ptr<void> data_;
};

}  // namespace onnxscope

#pragma once

#include "core/tensor/tensor.h"

namespace onnxscope {

class Weight;
using WeightPtr = std::shared_ptr<const Weight>;

// A tensor stored in a model: an initializer or an attribute. Large ones stay on disk until read.
class Weight {
 public:
  struct Storage;

  Weight(ElementType type, Dims dims, std::shared_ptr<const Storage> storage)
      : type_(type), dims_(std::move(dims)), storage_(std::move(storage)) {}
  static WeightPtr of(Tensor tensor);

  ElementType type() const { return type_; }
  const Dims& dims() const { return dims_; }
  // Both are 0 when the shape is invalid.
  int64_t count() const;
  int64_t byteSize() const;

  // Thread-safe, and cheap for small weights. Fails when the data is short or missing, or its file has changed.
  // A sparse weight reads as a dense one.
  Result<Tensor> read() const;
  // What read() would fail with, found without reading.
  Result<> check() const;
  // The file that the model names for it; empty unless it is external data.
  std::string externalFile() const;
  bool isSparse() const;

  const Storage& storage() const { return *storage_; }

 private:
  ElementType type_;
  Dims dims_;
  std::shared_ptr<const Storage> storage_;
};

}  // namespace onnxscope

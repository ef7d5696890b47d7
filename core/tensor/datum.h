#pragma once

#include <map>

#include "core/tensor/tensor.h"

namespace onnxscope {

// What flows along an edge in a run: nearly always a tensor. An optional that holds something is that thing.
struct Datum {
  enum class Kind { None, Tensor, Sequence, Map };

  Kind kind = Kind::None;
  Tensor tensor;
  // A sequence's elements; for a map, a tensor of keys and a tensor of values.
  std::vector<Datum> items;

  Datum() = default;
  Datum(Tensor value) : kind(Kind::Tensor), tensor(std::move(value)) {}
  Datum(Kind container, std::vector<Datum> contents) : kind(container), items(std::move(contents)) {}

  bool isTensor() const { return kind == Kind::Tensor; }
  bool operator==(const Datum&) const = default;
};

using NamedData = std::map<std::string, Datum, std::less<>>;

// "float32 [1, 32, 64]", "sequence of 3".
std::string datumText(const Datum& datum);
int64_t byteSize(const Datum& datum);

}  // namespace onnxscope

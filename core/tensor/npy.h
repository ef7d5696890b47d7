#pragma once

#include "core/tensor/datum.h"

namespace onnxscope {

// numpy saves the 8- and 4-bit types of ml_dtypes as bytes of no type; `untyped` says which such an array holds.
Result<Tensor> readNpy(const std::string& path, ElementType untyped = ElementType::Undefined);

// An npz whose arrays are unpacked only when they are asked for. Not thread-safe.
class NpzReader {
 public:
  static Result<NpzReader> open(const std::string& path);

  std::vector<std::string> names() const;
  bool contains(std::string_view name) const;
  Result<Tensor> read(const std::string& name, ElementType untyped = ElementType::Undefined) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

// Both replace the file in one step. A type that numpy lacks is widened to one that holds all its values.
Result<> writeNpy(const std::string& path, const Tensor& tensor);
// The elements of a sequence are saved as NAME/0, NAME/1 and so on, and a map as NAME/keys and NAME/values.
Result<> writeNpz(const std::string& path, const NamedData& data);

// The type that it is saved as.
ElementType numpyTypeFor(ElementType type);

}  // namespace onnxscope

#pragma once

#include "core/model/ids.h"
#include "core/tensor/datum.h"
#include "providers/eigen/compute/arithmetic.h"

namespace onnxscope {
struct Attribute;
struct OperatorSchema;
}  // namespace onnxscope

namespace onnxscope::eigen {

class Call;

// An input in a message: "B (float32 [3, 4])". Free to make, so that it can be passed to require().
struct Operand {
  const Call& call;
  size_t slot;
};

std::string shown(const Operand& operand);

// One execution of a node: what its kernel reads and writes. Every accessor rejects what is missing or malformed.
class Call {
 public:
  const Model& model;
  const Node& node;
  int64_t opset;
  const OperatorSchema* schema;
  std::vector<Datum> inputs;
  std::vector<Datum> outputs;
  FunctionRef<std::vector<Datum>(GraphId, std::vector<Datum>)> runGraph;
  uint32_t seed = 0;   // For a random operator that has none of its own.
  uint32_t visit = 0;  // How often the node has run before, in a loop.

  bool has(size_t slot) const { return slot < inputs.size() && inputs[slot].kind != Datum::Kind::None; }
  Operand operand(size_t slot) const { return {*this, slot}; }
  std::string inputName(size_t slot) const;

  const Tensor& input(size_t slot) const;
  const Tensor& inputOfRank(size_t slot, int rank) const;
  const Tensor& inputOfLeastRank(size_t slot, int rank) const;
  const Tensor& inputOfShape(size_t slot, const Dims& dims) const;
  // Moves the input out of the call, so that its buffer can be re-used. It can no longer be named in a message.
  Tensor takeInput(size_t slot);
  std::vector<Datum>& sequence(size_t slot);
  // An input of one element.
  const Tensor& single(size_t slot) const;
  Dims list(size_t slot) const;
  // For what older opsets have as an attribute, and newer ones as an input.
  std::optional<Dims> listOrAttribute(size_t slot, const char* name) const;

  // Attributes. With no fallback they are required.
  const Attribute* attribute(const char* name) const;
  int64_t integer(const char* name, std::optional<int64_t> fallback = {}) const;
  int64_t positive(const char* name, std::optional<int64_t> fallback = {}) const;
  bool flag(const char* name, bool fallback = false) const { return integer(name, fallback) != 0; }
  int axis(int rank, std::optional<int64_t> fallback) const { return checkedAxis(integer("axis", fallback), rank); }
  double real(const char* name, double fallback) const;
  Dims integers(const char* name, Dims fallback = {}) const;
  std::vector<float> reals(const char* name) const;
  std::string text(const char* name) const;
  std::vector<std::string> texts(const char* name) const;
  // One of the options; the first is the default.
  std::string_view choice(const char* name, std::initializer_list<std::string_view> options) const;
  ElementType elementType(const char* name, ElementType fallback = ElementType::Undefined) const;

  bool wants(size_t slot) const;
  // Ignores an output that the node does not have.
  void output(size_t slot, Datum value);
  void output(Tensor value);
  void output(const Tensor& value, ElementType type);
};

using Kernel = void (*)(Call&);

struct NamedKernel {
  std::string_view opType;
  Kernel kernel;
};

using KernelTable = std::span<const NamedKernel>;

}  // namespace onnxscope::eigen

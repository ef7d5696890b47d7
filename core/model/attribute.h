#pragma once

#include <string>
#include <vector>

#include "core/model/declared_type.h"
#include "core/model/ids.h"
#include "core/model/weight.h"

namespace onnxscope {

// Numbered as in ONNX's AttributeProto.AttributeType.
enum class AttributeKind : int32_t {
  Undefined,
  Float,
  Int,
  String,
  Tensor,
  Graph,
  Floats,
  Ints,
  Strings,
  Tensors,
  Graphs,
  SparseTensor,
  SparseTensors,
  Type,
  Types,
};

// A single value is a list of one, in the member that the kind names. A reference holds no value.
struct Attribute {
  std::string name;
  AttributeKind kind = AttributeKind::Undefined;
  std::vector<int64_t> ints;
  std::vector<float> floats;
  std::vector<std::string> strings;
  std::vector<WeightPtr> tensors;
  std::vector<GraphId> graphs;
  std::vector<DeclaredType> types;
  std::string reference;  // In a function body: the caller's attribute that this one stands for.
  std::string extra;

  static Attribute ofInt(std::string name, int64_t value);
  static Attribute ofInts(std::string name, std::vector<int64_t> values);
  static Attribute ofFloat(std::string name, float value);
  static Attribute ofString(std::string name, std::string value);
  static Attribute ofTensor(std::string name, Tensor value);

  bool operator==(const Attribute&) const = default;
};

// For people: "[1, 1]", "\"linear\"", "float32 [3, 4]". Long lists are cut after `most` items.
std::string attributeText(const Attribute& attribute, size_t most = 16);

}  // namespace onnxscope

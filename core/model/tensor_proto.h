#pragma once

#include "core/model/declared_type.h"
#include "core/tensor/datum.h"

namespace onnxscope {

struct NamedDatum {
  std::string name;  // Often empty.
  Datum datum;
};

// A .pb file of a test_data_set folder. The bytes do not tell a TensorProto from a SequenceProto or an OptionalProto,
// so the caller says which it expects.
Result<NamedDatum> readDatumProto(const std::string& path, ValueKind kind = ValueKind::Tensor);

}  // namespace onnxscope

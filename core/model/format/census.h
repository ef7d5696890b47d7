#pragma once

#include "core/model/format/wire.h"

namespace onnxscope::format {

// The messages of onnx.proto and onnx-data.proto that hold others.
enum class Message {
  Model,
  TrainingInfo,
  Function,
  Graph,
  Node,
  Attribute,
  Tensor,
  SparseTensor,
  ValueInfo,
  Type,
  TensorType,
  Shape,
  MapType,
  ContainerType,
  Container,  // A SequenceProto or an OptionalProto.
  Map,
  Leaf,  // Any other message, or a string in a list.
};

struct Census {
  int64_t nodes = 0;
  int64_t parts = 0;
  int64_t externalTensors = 0;
};

// Counts what a message holds, and throws past the limits on nodes, parts and nesting. It comes before decoding and
// builds nothing, since two bytes of a file can ask for hundreds of bytes of memory.
Census censusOf(const Reader& reader, Message message);

}  // namespace onnxscope::format

#pragma once

#include <cstdint>

// Field numbers of onnx.proto and onnx-data.proto, a namespace for each message.
// clang-format off
namespace onnxscope::format {

namespace model_field {
enum : uint32_t { IrVersion = 1, ProducerName, ProducerVersion, Domain, ModelVersion, Doc, Graph, Opset, Metadata = 14,
                  TrainingInfo = 20, Function = 25 };
}
namespace graph_field {
enum : uint32_t { Node = 1, Name, Initializer = 5, Doc = 10, Input, Output, ValueInfo, SparseInitializer = 15 };
}
namespace function_field {
enum : uint32_t { Name = 1, Input = 4, Output, AttributeName, Node, Doc, Opset, Domain, AttributeDefault, ValueInfo,
                  Overload };
}
namespace node_field {
enum : uint32_t { Input = 1, Output, Name, OpType, Attribute, Doc, Domain, Overload, Metadata };
}
namespace attribute_field {
enum : uint32_t { Name = 1, Float, Int, String, Tensor, Graph, Floats, Ints, Strings, Tensors, Graphs, Type = 14, Types,
                  Kind = 20, Reference, SparseTensor, SparseTensors };
}
namespace tensor_field {
enum : uint32_t { Dims = 1, Type, Floats = 4, Int32s, Strings, Int64s, Name, Raw, Doubles, UInt64s, External = 13,
                  Location };
}
namespace training_field { enum : uint32_t { Initialization = 1, Algorithm }; }
namespace sparse_field { enum : uint32_t { Values = 1, Indices, Dims }; }
namespace value_info_field { enum : uint32_t { Name = 1, Type }; }
namespace type_field { enum : uint32_t { Tensor = 1, Sequence = 4, Map, SparseTensor = 8, Optional }; }
namespace tensor_type_field { enum : uint32_t { Element = 1, Shape }; }
namespace map_type_field { enum : uint32_t { Key = 1, Value }; }
namespace container_type_field { enum : uint32_t { Element = 1 }; }
namespace shape_field { enum : uint32_t { Dim = 1 }; }
namespace dim_field { enum : uint32_t { Size = 1, Name }; }
namespace opset_field { enum : uint32_t { Domain = 1, Version }; }
namespace entry_field { enum : uint32_t { Key = 1, Value }; }
// SequenceProto and OptionalProto.
namespace container_field { enum : uint32_t { Name = 1, Tensor = 3, SparseTensor, Sequence, Map, Optional }; }
namespace map_field { enum : uint32_t { Name = 1, KeyType, Keys, StringKeys, Values }; }

// The field that holds the value of each AttributeKind.
inline constexpr uint32_t attributeValueFields[] = {
    0, attribute_field::Float, attribute_field::Int, attribute_field::String, attribute_field::Tensor,
    attribute_field::Graph, attribute_field::Floats, attribute_field::Ints, attribute_field::Strings,
    attribute_field::Tensors, attribute_field::Graphs, attribute_field::SparseTensor, attribute_field::SparseTensors,
    attribute_field::Type, attribute_field::Types};

// Starts Attribute::extra when the file left a value of 0 or "" out, as proto3 writers do. No field starts with it.
inline constexpr char valueLeftOut = '\0';

}  // namespace onnxscope::format
// clang-format on

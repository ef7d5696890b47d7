#include "core/model/format/census.h"

#include <array>
#include <optional>

#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/model/format/fields.h"

namespace onnxscope::format {
namespace {

constexpr size_t messageCount = static_cast<size_t>(Message::Leaf);
constexpr uint32_t fieldCount = 32;

// By message and field, what that field holds.
constexpr auto contents = [] {
  using enum Message;
  std::array<std::array<std::optional<Message>, fieldCount>, messageCount> table;
  const auto holds = [&](Message outer, Message inner, std::initializer_list<uint32_t> fields) {
    for (const uint32_t field : fields) table[static_cast<size_t>(outer)][field] = std::optional(inner);
  };
  holds(Model, Graph, {model_field::Graph});
  holds(Model, Function, {model_field::Function});
  holds(Model, TrainingInfo, {model_field::TrainingInfo});
  holds(Model, Leaf, {model_field::Opset, model_field::Metadata});
  holds(TrainingInfo, Graph, {training_field::Initialization, training_field::Algorithm});
  holds(Function, Node, {function_field::Node});
  holds(Function, Attribute, {function_field::AttributeDefault});
  holds(Function, ValueInfo, {function_field::ValueInfo});
  holds(Function, Leaf,
        {function_field::Input, function_field::Output, function_field::AttributeName, function_field::Opset});
  holds(Graph, Node, {graph_field::Node});
  holds(Graph, Tensor, {graph_field::Initializer});
  holds(Graph, SparseTensor, {graph_field::SparseInitializer});
  holds(Graph, ValueInfo, {graph_field::Input, graph_field::Output, graph_field::ValueInfo});
  holds(Node, Attribute, {node_field::Attribute});
  holds(Node, Leaf, {node_field::Input, node_field::Output, node_field::Metadata});
  holds(Attribute, Graph, {attribute_field::Graph, attribute_field::Graphs});
  holds(Attribute, Tensor, {attribute_field::Tensor, attribute_field::Tensors});
  holds(Attribute, SparseTensor, {attribute_field::SparseTensor, attribute_field::SparseTensors});
  holds(Attribute, Type, {attribute_field::Type, attribute_field::Types});
  holds(Attribute, Leaf, {attribute_field::Strings});
  holds(Tensor, Leaf, {tensor_field::External});
  holds(SparseTensor, Tensor, {sparse_field::Values, sparse_field::Indices});
  holds(ValueInfo, Type, {value_info_field::Type});
  holds(Type, TensorType, {type_field::Tensor, type_field::SparseTensor});
  holds(Type, ContainerType, {type_field::Sequence, type_field::Optional});
  holds(Type, MapType, {type_field::Map});
  holds(TensorType, Shape, {tensor_type_field::Shape});
  holds(Shape, Leaf, {shape_field::Dim});
  holds(MapType, Type, {map_type_field::Value});
  holds(ContainerType, Type, {container_type_field::Element});
  holds(Container, Tensor, {container_field::Tensor});
  holds(Container, SparseTensor, {container_field::SparseTensor});
  holds(Container, Container, {container_field::Sequence, container_field::Optional});
  holds(Container, Map, {container_field::Map});
  holds(Map, Container, {map_field::Values});
  holds(Map, Leaf, {map_field::StringKeys});
  return table;
}();

// Every way in which a message can come to be inside itself leads through one of these.
const char* nestingName(Message message) {
  using enum Message;
  return message == Graph ? "subgraphs" : message == Type ? "types" : message == Container ? "sequences" : nullptr;
}

struct Counter {
  using enum Message;

  void visit(Reader reader, Message message) {
    const auto index = static_cast<size_t>(message);
    if (open[index]++ > limits::graphNesting && nestingName(message))
      refuse("its {} are nested more than {} deep, which is the limit", nestingName(message), limits::graphNesting);
    while (const uint32_t key = reader.next()) {
      if (message == Tensor && key == tag(tensor_field::Location, Varint))
        census.externalTensors += reader.integer() != 0;
      if ((key & 7) != Bytes || key >> 3 >= fieldCount) continue;
      const std::optional<Message> inner = contents[index][key >> 3];
      if (inner) count(*inner);
      if (inner && inner != Leaf) visit(reader.message(), *inner);
    }
    --open[index];
  }

  void count(Message message) {
    if (message == Node && ++census.nodes > limits::nodes)
      refuse("it has more than {}, which is the limit", counted(limits::nodes, "node"));
    if (message != Node && ++census.parts > limits::modelParts)
      refuse("it has more than {} (tensors, attributes, axes and the like), which is the limit",
             counted(limits::modelParts, "part"));
  }

  Census census;
  std::array<int, messageCount> open{};
};

}  // namespace

Census censusOf(const Reader& reader, Message message) {
  Counter counter;
  counter.visit(reader, message);
  return counter.census;
}

}  // namespace onnxscope::format

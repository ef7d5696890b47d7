// Changed bytes rarely parse as a model, so most mutations change one field of the parsed one instead.

#include <onnx/defs/schema.h>
#include <onnx/onnx_pb.h>

#include <cmath>
#include <cstring>
#include <random>

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t capacity);

namespace {

using google::protobuf::Message;
using Field = google::protobuf::FieldDescriptor;

class Mutator {
 public:
  Mutator(onnx::ModelProto& model, unsigned seed) : model_(model), random_(seed) {}

  void mutate() {
    collect(model_);
    switch (below(8)) {
      case 0:
      case 1: return makeInputConstant();
      case 2: return makeAxisSymbolic();
      case 3: return addNode();
      default: return changeField(*pick(messages_));
    }
  }

 private:
  int below(size_t end) { return static_cast<int>(random_() % end); }

  template <class List>
  typename List::value_type pick(const List& list) {
    return *std::next(list.begin(), below(list.size()));
  }

  int64_t number() {
    static const std::vector<int64_t> edges{INT64_MIN,        INT32_MIN,        -64,      64, 1000, 1 << 16, INT32_MAX,
                                            int64_t{1} << 32, int64_t{1} << 62, INT64_MAX};
    return below(4) == 0 ? pick(edges) : below(12) - 3;
  }

  float real() {
    return below(4) == 0 ? pick(std::vector<float>{NAN, INFINITY, 0.5F, 1e-30F, 1e30F}) : static_cast<float>(number());
  }

  void collect(Message& message) {
    messages_.push_back(&message);
    const auto* access = message.GetReflection();
    std::vector<const Field*> fields;
    access->ListFields(message, &fields);
    for (const Field* field : fields) {
      for (int i = 0; i < (field->is_repeated() ? access->FieldSize(message, field) : 1); ++i) {
        if (field->cpp_type() == Field::CPPTYPE_MESSAGE) {
          collect(field->is_repeated() ? *access->MutableRepeatedMessage(&message, field, i)
                                       : *access->MutableMessage(&message, field));
        } else if (field->type() == Field::TYPE_STRING) {
          words_.push_back(field->is_repeated() ? access->GetRepeatedString(message, field, i)
                                                : access->GetString(message, field));
        }
      }
    }
  }

  // The node tests feed their shapes and axes, and shape rules see only constant ones.
  void makeInputConstant() {
    auto& inputs = *model_.mutable_graph()->mutable_input();
    if (inputs.empty()) return;
    const auto input = inputs.begin() + std::max(below(inputs.size()), below(inputs.size()));
    onnx::TensorProto& tensor = *model_.mutable_graph()->add_initializer();
    tensor.set_name(input->name());
    const bool isFloat = input->type().tensor_type().elem_type() == onnx::TensorProto::FLOAT;
    tensor.set_data_type(isFloat ? onnx::TensorProto::FLOAT : onnx::TensorProto::INT64);
    int64_t count = 1;
    for (const auto& dim : input->type().tensor_type().shape().dim()) {
      tensor.add_dims(std::clamp<int64_t>(dim.dim_value(), 0, count > 32 ? 1 : 8));
      count *= *tensor.dims().rbegin();
    }
    while (count-- > 0) isFloat ? tensor.add_float_data(real()) : tensor.add_int64_data(number());
    inputs.erase(input);
  }

  void makeAxisSymbolic() {
    Message* axis = findMessage(onnx::TensorShapeProto_Dimension::descriptor());
    if (axis) static_cast<onnx::TensorShapeProto_Dimension*>(axis)->set_dim_param(below(2) == 0 ? "n" : "m");
  }

  void addNode() {
    static const auto schemas = onnx::OpSchemaRegistry::get_all_schemas();
    const onnx::OpSchema& schema = schemas[below(schemas.size())];
    onnx::GraphProto& graph = *model_.mutable_graph();
    std::vector<std::string> values{""};
    for (const auto& input : graph.input()) values.push_back(input.name());
    for (const auto& weight : graph.initializer()) values.push_back(weight.name());
    for (const auto& node : graph.node()) values.insert(values.end(), node.output().begin(), node.output().end());
    onnx::NodeProto& node = *graph.add_node();
    node.set_op_type(schema.Name());
    node.set_domain(schema.domain());
    node.set_name(pick(std::vector<std::string>{"", "/a/", "/a.0/b/", "/a.1/b/"}) + schema.Name());
    for (int count = schema.min_input() + below(3); count > 0; --count) node.add_input(pick(values));
    node.add_output("v" + std::to_string(values.size()));
    for (const auto& [name, attribute] : schema.attributes()) {
      if (!attribute.required && below(2) == 0) continue;
      onnx::AttributeProto& added = *node.add_attribute();
      added.set_name(name);
      added.set_type(attribute.type);
      if (attribute.type == onnx::AttributeProto::INT) added.set_i(number());
      for (int count = below(5); attribute.type == onnx::AttributeProto::INTS && count > 0; --count)
        added.add_ints(number());
    }
  }

  void changeField(Message& message) {
    const auto* access = message.GetReflection();
    std::vector<const Field*> present;
    access->ListFields(message, &present);
    const auto* type = message.GetDescriptor();
    const Field* field = present.empty() || below(4) == 0 ? type->field(below(type->field_count())) : pick(present);
    if (!field->is_repeated()) return below(6) == 0 ? access->ClearField(&message, field) : setValue(message, field);
    const int size = access->FieldSize(message, field);
    const int choice = size == 0 ? 0 : below(3);
    if (choice != 1) setValue(message, field);
    if (size == 0) return;
    access->SwapElements(&message, field, below(size), access->FieldSize(message, field) - 1);
    if (choice != 0) access->RemoveLast(&message, field);
  }

  // Appends it if the field is repeated.
  void setValue(Message& message, const Field* field) {
    using Access = google::protobuf::Reflection;
    const Access* access = message.GetReflection();
    const auto put = [&]<class T>(void (Access::*add)(Message*, const Field*, T) const,
                                  void (Access::*set)(Message*, const Field*, T) const,
                                  T value) { (access->*(field->is_repeated() ? add : set))(&message, field, value); };
    switch (field->cpp_type()) {
      case Field::CPPTYPE_INT64: return put(&Access::AddInt64, &Access::SetInt64, number());
      case Field::CPPTYPE_INT32: return put(&Access::AddInt32, &Access::SetInt32, below(30));
      case Field::CPPTYPE_ENUM: return put(&Access::AddEnumValue, &Access::SetEnumValue, below(15));
      case Field::CPPTYPE_FLOAT: return put(&Access::AddFloat, &Access::SetFloat, real());
      case Field::CPPTYPE_STRING:
        return field->is_repeated() ? access->AddString(&message, field, pick(words_))
                                    : access->SetString(&message, field, pick(words_));
      case Field::CPPTYPE_MESSAGE: return copyInto(message, field);
      default: return;
    }
  }

  void copyInto(Message& message, const Field* field) {
    const Message* like = findMessage(field->message_type());
    const std::string bytes = like ? like->SerializeAsString() : "";
    const auto* access = message.GetReflection();
    std::ignore = (field->is_repeated() ? access->AddMessage(&message, field) : access->MutableMessage(&message, field))
                      ->ParseFromString(bytes);
  }

  Message* findMessage(const google::protobuf::Descriptor* type) {
    std::vector<Message*> found;
    for (Message* message : messages_) {
      if (message->GetDescriptor() == type) found.push_back(message);
    }
    return found.empty() ? nullptr : pick(found);
  }

  onnx::ModelProto& model_;
  std::minstd_rand random_;
  std::vector<Message*> messages_;
  std::vector<std::string> words_{"", "n", "m", "n + 1", "?"};
};

}  // namespace

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t capacity, unsigned seed) {
  onnx::ModelProto model;
  if (seed % 16 == 0 || !model.ParseFromArray(data, static_cast<int>(size)))
    return LLVMFuzzerMutate(data, size, capacity);
  Mutator(model, seed).mutate();
  const std::string bytes = model.SerializeAsString();
  if (bytes.size() > capacity) return size;
  std::memcpy(data, bytes.data(), bytes.size());
  return bytes.size();
}

#include "core/model/schema.h"

#include <onnx/defs/schema.h>

#include <algorithm>
#include <climits>

#include "core/model/format/decode.h"

namespace onnxscope {
namespace {

FormalParameter parameterOf(const onnx::OpSchema::FormalParameter& formal) {
  using Presence = FormalParameter::Presence;
  FormalParameter parameter{.name = formal.GetName(),
                            .doc = formal.GetDescription(),
                            .typeVariable = formal.GetTypeStr(),
                            .homogeneous = formal.GetIsHomogeneous()};
  if (formal.GetOption() == onnx::OpSchema::Optional) parameter.presence = Presence::Optional;
  if (formal.GetOption() == onnx::OpSchema::Variadic) parameter.presence = Presence::Variadic;
  for (const onnx::DataType type : formal.GetTypes()) {
    constexpr std::string_view prefix = "tensor(";
    if (!type->starts_with(prefix)) continue;
    if (const auto element = elementTypeFromName(type->substr(prefix.size(), type->size() - prefix.size() - 1)))
      parameter.tensorTypes.push_back(*element);
  }
  std::sort(parameter.tensorTypes.begin(), parameter.tensorTypes.end());
  return parameter;
}

FormalAttribute attributeOf(const onnx::OpSchema::Attribute& formal) {
  FormalAttribute attribute{formal.name, formal.description, static_cast<AttributeKind>(formal.type), formal.required};
  if (formal.default_value.type() == onnx::AttributeProto::UNDEFINED) return attribute;
  format::ExternalFiles none({}, false);
  const std::string bytes = formal.default_value.SerializeAsString();
  attribute.defaultValue = format::PartDecoder(none).attribute(format::Reader(bytes), {});
  return attribute;
}

OperatorSchema schemaOf(const onnx::OpSchema& source) {
  OperatorSchema schema{.name = source.Name(),
                        .domain = source.domain(),
                        .sinceVersion = source.SinceVersion(),
                        .deprecated = source.Deprecated(),
                        .hasFunctionBody = source.HasFunction() || source.HasContextDependentFunction(),
                        .doc = source.doc() ? source.doc() : ""};
  for (const auto& formal : source.inputs()) schema.inputs.push_back(parameterOf(formal));
  for (const auto& formal : source.outputs()) schema.outputs.push_back(parameterOf(formal));
  for (const auto& [name, formal] : source.attributes()) schema.attributes.push_back(attributeOf(formal));
  std::ranges::sort(schema.attributes, {}, &FormalAttribute::name);
  return schema;
}

const FormalParameter* parameterAt(const std::vector<FormalParameter>& parameters, size_t slot) {
  if (slot < parameters.size()) return &parameters[slot];
  const bool repeats = !parameters.empty() && parameters.back().presence == FormalParameter::Presence::Variadic;
  return repeats ? &parameters.back() : nullptr;
}

}  // namespace

const FormalParameter* OperatorSchema::input(size_t slot) const { return parameterAt(inputs, slot); }
const FormalParameter* OperatorSchema::output(size_t slot) const { return parameterAt(outputs, slot); }

const OperatorSchema* findSchema(std::string_view domain, std::string_view opType, int64_t opset) {
  const int version = static_cast<int>(std::clamp<int64_t>(opset, 0, INT_MAX));
  const onnx::OpSchema* source = onnx::OpSchemaRegistry::Schema(std::string(opType), version, std::string(domain));
  if (!source) return nullptr;
  static std::mutex mutex;
  static std::unordered_map<const onnx::OpSchema*, OperatorSchema> known;
  const std::lock_guard lock(mutex);
  const auto [entry, isNew] = known.try_emplace(source);
  if (isNew) entry->second = schemaOf(*source);
  return &entry->second;
}

const OperatorSchema* findSchema(const Model& model, const Node& node) {
  return findSchema(node.domain, node.opType, model.opsetOf(node));
}

std::vector<std::string> operatorNames(std::string_view domain, int64_t opset) {
  std::vector<std::string> names;
  for (const onnx::OpSchema& newest : onnx::OpSchemaRegistry::get_all_schemas()) {
    const OperatorSchema* schema = newest.domain() == domain ? findSchema(domain, newest.Name(), opset) : nullptr;
    if (schema && !schema->deprecated) names.push_back(schema->name);
  }
  std::sort(names.begin(), names.end());
  return names;
}

int64_t newestKnownOpset(std::string_view domain) {
  const auto& ranges = onnx::OpSchemaRegistry::DomainToVersionRange::Instance().Map();
  const auto found = ranges.find(std::string(domain));
  return found == ranges.end() ? 0 : found->second.second;
}

int64_t newestKnownIrVersion() { return onnx::IR_VERSION; }

bool isNewerThanKnown(const Model& model, const Node& node) {
  const int64_t newest = newestKnownOpset(node.domain);
  return newest > 0 && model.opsetOf(node) > newest;
}

int64_t irVersionForOpset(int64_t opset) {
  // The first opset of each IR version from 4 on, from the standard's table of releases.
  constexpr int64_t firstOpsets[] = {9, 10, 11, 12, 15, 19, 21, 23, 24, 25};
  return 3 + std::ranges::count_if(firstOpsets, [&](int64_t first) { return first <= opset; });
}

}  // namespace onnxscope

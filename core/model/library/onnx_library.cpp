// Only this file, schema.cpp and main.cpp include protobuf's generated classes, which are slow to compile.
#include "core/model/onnx_library.h"

#include <onnx/defs/parser.h>
#include <onnx/defs/schema.h>
#include <onnx/shape_inference/attribute_binder.h>

#include <algorithm>
#include <climits>
#include <sstream>

#include "core/model/format/encode.h"
#include "core/model/library/calls.h"
#include "core/model/library/checker_process.h"
#include "core/model/load.h"
#include "core/model/schema.h"

namespace onnxscope {

using namespace format;

namespace {

template <class Proto>
Proto parsed(const Writer& encoded) {
  Proto proto;
  if (!proto.ParseFromString(encoded.str())) refuse("the onnx library cannot read the model");
  return proto;
}

// A model as the library sees it, without its large weights.
struct Skeleton {
  explicit Skeleton(const Model& model)
      : source(model.data().parts.source), encoded(encodeModel(model, withPlaceholders(placeholders)).str()) {}
  Skeleton() : source(std::make_shared<ModelSource>()) {}

  // What the library has made of it.
  ModelPtr model(std::string_view bytes) const {
    ExternalFiles none({}, false);
    PartDecoder decoder(none, &placeholders);
    ModelParts parts = decodeModel(Reader(bytes), decoder);
    parts.source = source;
    return makeModel(std::move(parts));
  }

  std::shared_ptr<const ModelSource> source;
  Placeholders placeholders;
  std::string encoded;
};

int versionOf(int64_t opset) { return static_cast<int>(std::clamp<int64_t>(opset, 0, INT_MAX)); }

const onnx::OpSchema& schemaFor(const Node& node, int64_t opset) {
  const onnx::OpSchema* schema = onnx::OpSchemaRegistry::Schema(node.opType, versionOf(opset), node.domain);
  if (!schema) refuse("the onnx library does not know {} at opset {}", node.opType, opset);
  return *schema;
}

// With its edges named by their slots. Verified, since the library's functions trust a node to fit its schema.
onnx::NodeProto nodeProto(const Node& node, const onnx::OpSchema& schema, Placeholders& placeholders) {
  onnx::NodeProto proto;
  proto.set_op_type(node.opType);
  proto.set_domain(node.domain);
  for (size_t i = 0; i < node.inputs.size(); ++i) proto.add_input(node.inputs[i] ? fmt::format("input:{}", i) : "");
  for (size_t i = 0; i < node.outputs.size(); ++i) proto.add_output(node.outputs[i] ? fmt::format("output:{}", i) : "");
  const auto noGraph = [&](GraphId) -> Writer { refuse("{} has a subgraph", node.opType); };
  for (const Attribute& attribute : node.attributes)
    *proto.add_attribute() =
        parsed<onnx::AttributeProto>(encodeAttribute(attribute, withPlaceholders(placeholders), noGraph));
  schema.Verify(proto);
  return proto;
}

std::vector<onnx::TypeProto> typeProtos(const Node& node, std::span<const DeclaredType> types) {
  std::vector<onnx::TypeProto> protos(node.inputs.size());
  for (size_t i = 0; i < protos.size() && i < types.size(); ++i)
    if (node.inputs[i]) protos[i] = parsed<onnx::TypeProto>(encodeType(types[i]));
  return protos;
}

onnx::FunctionProto functionBody(const onnx::OpSchema& schema, const onnx::NodeProto& node, int opset,
                                 const std::vector<onnx::TypeProto>& types) {
  // A body can be written in operators that are newer than the operator that it defines.
  const auto nearest = [&](const std::vector<int>& versions) { return std::max(opset, versions.front()); };
  onnx::FunctionProto body;
  if (schema.HasContextDependentFunction()) {
    const onnx::FunctionBodyBuildContextImpl context(node, types);
    if (schema.BuildContextDependentFunction(context, body,
                                             nearest(schema.context_dependent_function_opset_versions())))
      return body;
  } else if (schema.HasFunction()) {
    if (const auto* fixed = schema.GetFunction(nearest(schema.function_opset_versions()))) return *fixed;
  }
  refuse("the standard has no function body for this {}", node.op_type());
}

void bindAttributes(const onnx::OpSchema& schema, const onnx::NodeProto& node, onnx::FunctionProto& body) {
  onnx::internal::AttributeMap attributes;
  for (const auto& [name, formal] : schema.attributes())
    if (formal.default_value.type() != onnx::AttributeProto::UNDEFINED) attributes[name] = &formal.default_value;
  for (const onnx::AttributeProto& attribute : node.attribute()) attributes[attribute.name()] = &attribute;
  onnx::internal::AttributeBinder(attributes).VisitFunction(&body);
}

// Where a body reads a parameter that the caller left out, the input is left out too.
struct ParameterRemover : onnx::internal::MutableVisitor {
  bool ProcessNode(onnx::NodeProto* node) override {
    for (std::string& input : *node->mutable_input())
      if (std::ranges::count(absent, input) > 0) input.clear();
    return true;
  }

  std::vector<std::string> absent;
};

void fillGraph(onnx::FunctionProto& body, const Node& node, const std::vector<onnx::TypeProto>& types,
               onnx::GraphProto& graph) {
  graph.set_name(node.opType);
  ParameterRemover remover;
  for (int i = 0; i < body.input_size(); ++i) {
    if (!node.input(i)) {
      remover.absent.push_back(body.input(i));
      continue;
    }
    onnx::ValueInfoProto& input = *graph.add_input();
    input.set_name(body.input(i));
    *input.mutable_type() = types[i];
  }
  for (int i = 0; i < body.output_size(); ++i)
    if (node.output(i)) graph.add_output()->set_name(body.output(i));
  remover.VisitFunction(&body);
  *graph.mutable_node() = std::move(*body.mutable_node());
}

std::string trimmed(std::string text) {
  text.erase(text.find_last_not_of(" \n") + 1);
  return text;
}

// The library reports each node that inference fails on in a line of one message.
void addLines(const std::string& message, std::vector<std::string>& findings) {
  std::istringstream lines(message);
  for (std::string line; std::getline(lines, line);) {
    if (const size_t node = line.find("(op_type:"); node != std::string::npos) line.erase(0, node);
    if (!trimmed(line).empty()) findings.push_back(trimmed(line));
  }
}

}  // namespace

Result<ModelPtr> parseModelText(std::string_view text) {
  return guarded([&] {
    onnx::ModelProto proto;
    const std::string terminated(text);
    const auto status = onnx::OnnxParser::Parse(proto, terminated.c_str());
    if (!status.IsOK()) refuse("{}", status.ErrorMessage());
    return orThrow(parseModel(proto.SerializeAsString()));
  });
}

std::vector<std::string> checkerFindings(const Model& model) {
  const Result<Skeleton> skeleton = guarded([&] { return Skeleton(model); });
  if (!skeleton) return {trimmed(skeleton.error().message)};
  std::vector<std::string> findings;
  // These are what the checker would look at in the weights that it is not shown.
  for (const WeightPtr& weight : skeleton->placeholders)
    if (const Result<> usable = weight->check(); !usable) findings.push_back(usable.error().message);
  // Most models pass, and starting the program is most of the cost. The others are told which part refused them.
  if (checkCalls(model) && checker::run("the onnx checker", {"both"}, skeleton->encoded)) return findings;
  const Result<> checked = checker::run("the onnx checker", {"check"}, skeleton->encoded).and_then([&](const auto&) {
    return checkCalls(model);
  });
  if (!checked) {
    findings.push_back(trimmed(checked.error().message));
    return findings;
  }
  const Result<std::string> inferred = checker::run("the onnx library's shape inference", {"infer"}, skeleton->encoded);
  if (!inferred) addLines(inferred.error().message, findings);
  return findings;
}

Result<ModelPtr> expandStandardFunction(const Node& node, int64_t opset, std::span<const DeclaredType> types) {
  return guarded([&] {
    const onnx::OpSchema& schema = schemaFor(node, opset);
    Skeleton skeleton;
    const onnx::NodeProto proto = nodeProto(node, schema, skeleton.placeholders);
    const std::vector<onnx::TypeProto> inputTypes = typeProtos(node, types);
    onnx::FunctionProto body = functionBody(schema, proto, versionOf(opset), inputTypes);
    bindAttributes(schema, proto, body);
    onnx::ModelProto expanded;
    expanded.set_ir_version(irVersionForOpset(std::max<int64_t>(opset, 21)));
    *expanded.mutable_opset_import() = body.opset_import();
    fillGraph(body, node, inputTypes, *expanded.mutable_graph());
    return skeleton.model(expanded.SerializeAsString());
  });
}

}  // namespace onnxscope

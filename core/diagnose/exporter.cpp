#include "core/diagnose/exporter.h"

#include <algorithm>

#include "core/base/letter_case.h"
#include "core/base/text.h"

namespace onnxscope {
namespace {

constexpr size_t mostNodesSampled = 64;
constexpr size_t mostInputsInAdvice = 4;

bool anyEarlyNode(const Model& model, bool (*shows)(const Node&)) {
  const auto nodes = model.allNodes();
  return std::ranges::any_of(nodes.first(std::min(nodes.size(), mostNodesSampled)),
                             [&](NodeId id) { return shows(model.node(id)); });
}

bool hasDynamoMetadata(const Node& node) {
  return std::ranges::any_of(node.metadata, [](const auto& entry) { return entry.first.starts_with("pkg.torch."); });
}

bool hasDynamoName(const Node& node) { return node.name.starts_with("node_"); }

std::vector<DeclaredDim> declaredAxesOf(const Value& input) {
  return input.declared.shape.value_or(std::vector<DeclaredDim>{});
}

// "\"image\": {0: \"batch\"}".
std::string torchAxesEntry(const Value& input) {
  const std::vector<DeclaredDim> shape = declaredAxesOf(input);
  std::vector<std::string> axes;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (!shape[axis].name.empty()) axes.push_back(fmt::format("{}: {}", axis, pythonQuoted(shape[axis].name)));
  }
  return fmt::format("{}: {{{}}}", pythonQuoted(input.name), joined(axes));
}

// "[None, 3]", or with `byName` "[\"batch\", 3]".
std::string pythonShape(const Value& input, bool byName) {
  std::vector<std::string> axes;
  for (const DeclaredDim& axis : declaredAxesOf(input)) {
    const std::string open = byName && !axis.name.empty() ? pythonQuoted(axis.name) : "None";
    axes.push_back(axis.size.value_or(-1) >= 0 ? std::to_string(*axis.size) : open);
  }
  return "[" + joined(axes) + "]";
}

std::string entriesText(const Model& model, const std::vector<ValueId>& inputs,
                        const std::function<std::string(const Value&)>& entry) {
  std::vector<std::string> entries;
  for (const ValueId id : std::span(inputs).first(std::min(inputs.size(), mostInputsInAdvice)))
    entries.push_back(entry(model.value(id)));
  if (inputs.size() > mostInputsInAdvice) entries.emplace_back("...");
  return joined(entries);
}

// Dynamo wants an entry for every input.
std::vector<ValueId> withOtherInputs(const Model& model, std::vector<ValueId> inputs, bool onlyDynamic) {
  for (const ValueId id : model.feedInputs()) {
    const auto isNamed = [](const DeclaredDim& axis) { return !axis.name.empty(); };
    const bool isWanted = !onlyDynamic || std::ranges::any_of(declaredAxesOf(model.value(id)), isNamed);
    if (inputs.size() <= mostInputsInAdvice && isWanted && std::ranges::count(inputs, id) == 0) inputs.push_back(id);
  }
  return inputs;
}

}  // namespace

Exporter exporterOf(const Model& model) {
  const std::string producer = lowerCase(model.header().producerName);
  const std::string& graph = model.mainGraph().name;
  if (anyEarlyNode(model, hasDynamoMetadata)) return Exporter::Dynamo;
  if (producer == "tf2onnx" || graph == "tf2onnx") return Exporter::Tf2onnx;
  if (producer == "skl2onnx" || producer == "onnxmltools") return Exporter::Skl2onnx;
  if (producer.starts_with("paddle") || graph.starts_with("Model from Paddle") || graph.starts_with("PaddlePaddle"))
    return Exporter::Paddle;
  if (producer == "jax2onnx") return Exporter::Jax;
  // Its model builder writes the nodes itself, and names its graph as PyTorch does.
  if (producer.starts_with("onnxruntime-genai")) return Exporter::Unknown;
  if (producer == "pytorch" || graph == "torch_jit" || graph == "torch-jit-export" ||
      (graph == "main_graph" && producer.starts_with("onnx")))
    return anyEarlyNode(model, hasDynamoName) ? Exporter::Dynamo : Exporter::TorchScript;
  return Exporter::Unknown;
}

std::string_view dynamicAxesArgument(const Model& model) {
  switch (exporterOf(model)) {
    case Exporter::TorchScript: return "dynamic_axes";
    case Exporter::Dynamo: return "dynamic_shapes";
    case Exporter::Tf2onnx: return "input_signature";
    case Exporter::Skl2onnx: return "initial_types";
    case Exporter::Paddle: return "input_spec";
    case Exporter::Jax: return "inputs";
    case Exporter::Unknown: break;
  }
  return {};
}

std::string dynamicAxesAdvice(const Model& model, const std::vector<ValueId>& changed) {
  const Exporter exporter = exporterOf(model);
  if (exporter == Exporter::TorchScript) {
    return fmt::format("in the export, use dynamic_axes={{{}}}",
                       entriesText(model, withOtherInputs(model, changed, true), torchAxesEntry));
  }
  if (exporter == Exporter::Dynamo) {
    return fmt::format(
        "in the export, use dynamic_shapes={{{}}}, keyed by the parameters of forward(), and an example in which no "
        "dynamic axis is 0 or 1",
        entriesText(model, withOtherInputs(model, changed, false), torchAxesEntry));
  }
  const bool namesAxes = exporter == Exporter::Jax || exporter == Exporter::Unknown;
  const std::string shapes = entriesText(model, changed, [&](const Value& input) {
    return fmt::format("{} the shape {}", input.name, pythonShape(input, namesAxes));
  });
  if (exporter == Exporter::Unknown) return "where the model is made, give " + shapes;
  return fmt::format("in the export's {}, give {}", dynamicAxesArgument(model), shapes);
}

std::string opsetAdvice(const Model& model, int64_t opset) {
  switch (exporterOf(model)) {
    case Exporter::TorchScript:
    case Exporter::Dynamo:
    case Exporter::Paddle: return fmt::format("export with opset_version={}", opset);
    case Exporter::Tf2onnx:
    case Exporter::Jax: return fmt::format("convert with opset={}", opset);
    case Exporter::Skl2onnx: return fmt::format("convert with target_opset={}", opset);
    case Exporter::Unknown: break;
  }
  return fmt::format("make the model for opset {}", opset);
}

std::string bakedSizeAdvice(const Model& model) {
  switch (exporterOf(model)) {
    case Exporter::TorchScript:
      return "in the model's code, take the size from x.shape, with no int(), len() or loop over the axis";
    case Exporter::Dynamo:
      return "export with the axis in dynamic_shapes and an example in which it is not 0 or 1, and take the size from "
             "x.shape, with no int(), len() or loop over the axis";
    case Exporter::Tf2onnx:
      return "convert with None for the axis in input_signature, and take the size from tf.shape(x), not from x.shape";
    case Exporter::Paddle: return "export with None for the axis in input_spec, and take the size from paddle.shape(x)";
    case Exporter::Skl2onnx: return "convert with None for the axis in initial_types";
    case Exporter::Jax:
    case Exporter::Unknown: break;
  }
  return "export with the axis dynamic from the start, and compute the size from the input's shape";
}

std::string squeezeAdvice(const Model& model) {
  const Exporter exporter = exporterOf(model);
  const std::string advice = "in the model's code, name the axes";
  if (exporter == Exporter::TorchScript || exporter == Exporter::Dynamo)
    return advice + ": x.squeeze(-1) or x.flatten(1)";
  return exporter == Exporter::Tf2onnx ? advice + ": tf.squeeze(x, axis=-1)" : advice + " to squeeze";
}

}  // namespace onnxscope

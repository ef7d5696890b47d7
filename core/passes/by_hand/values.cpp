#include "core/passes/by_hand/values.h"

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "core/base/letter_case.h"
#include "core/base/text.h"
#include "core/model/editor.h"
#include "core/model/queries.h"
#include "core/model/tensor_proto.h"
#include "core/passes/by_hand/literals.h"
#include "core/passes/edit_targets.h"
#include "core/passes/model_parts.h"
#include "core/passes/stored_shapes.h"
#include "core/tensor/exact.h"
#include "core/tensor/npy.h"

namespace onnxscope {
namespace {

Result<ModelPtr> withConstant(const ModelPtr& model, const Value& value, Tensor tensor) {
  if (!model->storedData(value.id)) return fail("{} is not a weight or a constant", value.name);
  ModelEditor editor(model);
  replaceStoredData(editor, value.id, Weight::of(std::move(tensor)));
  return withRefreshedShapes(editor.finish(), model);
}

Result<Tensor> arrayFor(const std::string& name, const NpzReader& arrays, const std::string& path) {
  const std::vector<std::string> names = arrays.names();
  if (names.size() == 1) return arrays.read(names.front());
  if (arrays.contains(name)) return arrays.read(name);
  return fail("{} has no array named {}: it holds {}", path, name, names.empty() ? "none" : listed(names));
}

Result<Tensor> readWeight(const std::string& path, const std::string& name) {
  const std::string extension = lowerCase(std::filesystem::path(path).extension());
  if (extension == ".npy") return readNpy(path);
  if (extension == ".npz")
    return NpzReader::open(path).and_then([&](const NpzReader& all) { return arrayFor(name, all, path); });
  if (extension == ".pb") return readDatumProto(path).map([](const NamedDatum& read) { return read.datum.tensor; });
  return fail("{}: a weight is read from an .npy, .npz or .pb file", path);
}

}  // namespace

Result<> checkAttributes(const OperatorSchema& schema, std::span<const Attribute> attributes) {
  // The standard lets these two carry attributes of a runtime's own.
  const bool isOpen = schema.name == "LayerNormalization" || schema.name == "RMSNormalization";
  for (const Attribute& attribute : attributes) {
    const FormalAttribute* formal = formalAttribute(&schema, attribute.name);
    if (!formal) {
      if (isOpen || attribute.name.starts_with("__")) continue;
      return fail("{} has no attribute {}", schema.name, attribute.name);
    }
    if (formal->kind != attribute.kind && attribute.reference.empty()) {
      return fail("{}'s attribute {} must be {}", schema.name, attribute.name, attributeKindText(formal->kind));
    }
  }
  for (const FormalAttribute& formal : schema.attributes) {
    if (formal.required && std::ranges::find(attributes, formal.name, &Attribute::name) == attributes.end()) {
      return fail("{} needs the attribute {}", schema.name, formal.name);
    }
  }
  return {};
}

Edit setAttributes(NodeId node, std::vector<Attribute> attributes) {
  const auto apply = [attributes = std::move(attributes)](const ModelPtr& model, const Node& old) -> Result<ModelPtr> {
    for (const Attribute& attribute : attributes) {
      if (attribute.name.empty()) return fail("An attribute needs a name");
      if (std::ranges::count(attributes, attribute.name, &Attribute::name) > 1) {
        return fail("The attribute {} is given twice", attribute.name);
      }
    }
    if (const OperatorSchema* schema = findSchema(*model, old)) {
      if (auto checked = checkAttributes(*schema, attributes); !checked) return fail(checked.error());
    }
    ModelEditor editor(model);
    Node& edited = editor.node(old.id);
    edited.attributes = attributes;
    if (!std::ranges::is_permutation(edited.subgraphs(), old.subgraphs())) {
      return fail("The subgraphs of {} cannot be removed or replaced", model->displayName(old.id));
    }
    return withRefreshedShapes(editor.finish(), model);
  };
  return editOfNode("Edit attributes", node, apply);
}

Edit setConstant(ValueId value, Tensor tensor) {
  return editOfValue("Change a constant", value, [tensor = std::move(tensor)](const ModelPtr& model, const Value& old) {
    return withConstant(model, old, tensor);
  });
}

Edit replaceWeight(ValueId value, std::string path) {
  const auto apply = [path = std::move(path)](const ModelPtr& model, const Value& old) -> Result<ModelPtr> {
    const WeightPtr weight = model->storedData(old.id);
    if (!weight) return fail("{} is not a weight or a constant", old.name);
    return readWeight(path, old.name)
        .and_then([&](const Tensor& tensor) { return castExactly(tensor, weight->type()); })
        .and_then([&](Tensor tensor) { return withConstant(model, old, std::move(tensor)); });
  };
  return editOfValue("Replace a weight", value, apply);
}

}  // namespace onnxscope

#include "providers/api/external_data.h"

#include <algorithm>
#include <filesystem>

#include "core/base/guarded.h"
#include "core/model/editor.h"
#include "core/model/load.h"
#include "core/model/save.h"

namespace onnxscope {
namespace {

namespace fs = std::filesystem;

// An initializer, a node's attribute, or the default of a function's attribute.
struct ExternalWeight {
  WeightPtr weight;
  NodeId node;
  ValueId value;
};

std::vector<ExternalWeight> externalWeights(const Model& model) {
  std::vector<ExternalWeight> weights;
  const auto add = [&](const WeightPtr& weight, NodeId node, ValueId value) {
    if (weight && !weight->externalFile().empty()) weights.push_back({weight, node, value});
  };
  const auto addAll = [&](const std::vector<Attribute>& attributes, NodeId node) {
    for (const Attribute& attribute : attributes) {
      for (const WeightPtr& weight : attribute.tensors) add(weight, node, {});
    }
  };
  for (const ValueId id : model.allValues()) add(model.value(id).weight, {}, id);
  for (const NodeId id : model.allNodes()) addAll(model.node(id).attributes, id);
  for (const GraphId id : model.functions()) addAll(model.graph(id).function->attributeDefaults, {});
  return weights;
}

}  // namespace

std::optional<RunFailure> externalDataFailure(const Model& model) {
  for (const auto& [weight, node, value] : externalWeights(model)) {
    const Result<> readable = weight->check();
    if (!readable) return RunFailure{RunFailure::Stage::Load, readable.error().message, node, value, bool(node)};
  }
  if (const Result<> rest = checkExternalData(model); !rest)
    return RunFailure{RunFailure::Stage::Load, rest.error().message};
  return {};
}

ExternalData externalDataOf(const Model& model) {
  ExternalData data{fs::path(model.path()).parent_path()};
  for (const auto& [weight, node, value] : externalWeights(model)) {
    data.files.insert(weight->externalFile());
    data.onlyMainGraph &= value && model.value(value).graph == model.mainGraph().id;
  }
  for (const std::string& file : data.files) {
    const fs::path direct = (fs::weakly_canonical(data.folder) / file).lexically_normal();
    data.hasLinks |= fs::weakly_canonical(direct) != direct;
  }
  return data;
}

Result<ModelPtr> withAttributeDataInside(const ModelPtr& model) {
  return guarded([&] {
    std::optional<ModelEditor> editor;
    for (const auto& [weight, node, value] : externalWeights(*model)) {
      if (!node || weight->isSparse()) continue;
      if (!editor) editor.emplace(model);
      const WeightPtr inside = Weight::of(orThrow(weight->read()));
      for (Attribute& attribute : editor->node(node).attributes)
        std::ranges::replace(attribute.tensors, weight, inside);
    }
    return editor ? editor->finish() : model;
  });
}

SavedCopy::SavedCopy(const Model& model) {
  static int copies = 0;
  folder_ = fs::temp_directory_path() / fmt::format("copy-{}", ++copies);
  fs::create_directory(folder_);
  const Result<> saved = saveModel(model, path());
  if (saved) return;
  fs::remove_all(folder_);
  throw std::runtime_error("This runtime needs a copy of the model, which failed: " + saved.error().message);
}

SavedCopy::~SavedCopy() {
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

}  // namespace onnxscope

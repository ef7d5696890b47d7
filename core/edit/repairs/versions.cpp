#include <algorithm>

#include "core/base/text.h"
#include "core/edit/repairs/repairs.h"
#include "core/model/editor.h"
#include "core/model/onnx_library.h"
#include "core/model/schema.h"

namespace onnxscope {
namespace {

void stamp(std::vector<Opset>& opsets, int64_t version) {
  const auto standard = std::ranges::find(opsets, "", &Opset::domain);
  if (standard == opsets.end()) {
    opsets.push_back({"", version});
  } else {
    standard->version = version;
  }
}

ModelPtr withStamps(const ModelPtr& model, int64_t irVersion, int64_t opset) {
  ModelEditor editor(model);
  if (irVersion > 0) editor.header().irVersion = irVersion;
  if (opset > 0) {
    stamp(editor.header().opsets, opset);
    for (const GraphId id : model->functions()) stamp(editor.graph(id).function->opsets, opset);
  }
  return editor.finish();
}

// Many versions of an operator only add element types, and a node that does not use them means the same in both.
bool meansTheSame(const OperatorSchema& from, const OperatorSchema& to) {
  const auto sameName = [](const auto& a, const auto& b) { return a.name == b.name; };
  const auto sameAttribute = [](const FormalAttribute& a, const FormalAttribute& b) {
    return a.name == b.name && a.kind == b.kind && a.defaultValue == b.defaultValue;
  };
  return from.doc == to.doc && std::ranges::equal(from.inputs, to.inputs, sameName) &&
         std::ranges::equal(from.outputs, to.outputs, sameName) &&
         std::ranges::is_permutation(from.attributes, to.attributes, sameAttribute);
}

}  // namespace

std::vector<NodeId> nodesChangedByOpset(const Model& model, int64_t opset) {
  std::vector<NodeId> changed;
  for (const NodeId id : model.allNodes()) {
    const Node& node = model.node(id);
    const OperatorSchema* from = node.domain.empty() ? findSchema(model, node) : nullptr;
    const OperatorSchema* to = findSchema("", node.opType, opset);
    if (from && from != to && (!to || !meansTheSame(*from, *to))) changed.push_back(id);
  }
  return changed;
}

Edit declareOpset(int64_t opset) {
  return {fmt::format("Declare opset {}", opset), [opset](const ModelPtr& model) -> Result<ModelPtr> {
            return withStamps(model, std::max(model->header().irVersion, irVersionForOpset(opset)), opset);
          }};
}

Edit changeVersions(int64_t irVersion, int64_t opset) {
  std::vector<std::string> parts;
  if (irVersion > 0) parts.push_back(fmt::format("IR version {}", irVersion));
  if (opset > 0) parts.push_back(fmt::format("opset {}", opset));
  return {
      "Change the model to " + listed(parts), [irVersion, opset](const ModelPtr& model) -> Result<ModelPtr> {
        if (opset == 0 || nodesChangedByOpset(*model, opset).empty()) return withStamps(model, irVersion, opset);
        return convertOpset(*model, opset).map([&](const ModelPtr& done) { return withStamps(done, irVersion, 0); });
      }};
}

}  // namespace onnxscope

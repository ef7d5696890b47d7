#include <algorithm>

#include "core/base/text.h"
#include "core/model/editor.h"
#include "core/model/onnx_library.h"
#include "core/model/schema.h"
#include "core/passes/repairs/repairs.h"

namespace onnxscope {
namespace {

// No operator has changed the meaning of what it took before since this one.
constexpr int64_t firstSettledOpset = 21;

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
  // From version 4 on, a weight that is listed as an input would be only a default.
  if (irVersion >= 4) std::erase_if(editor.mainGraph().inputs, [&](ValueId id) { return model->constant(id); });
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

bool usesNothingNew(const Node& node, const OperatorSchema* older) {
  return older && (node.inputs.empty() || older->input(node.inputs.size() - 1)) &&
         std::ranges::all_of(node.attributes, [&](const Attribute& used) {
           return std::ranges::count(older->attributes, used.name, &FormalAttribute::name) > 0;
         });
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

Edit lowerDomainVersion(const std::string& domain, int64_t version) {
  return {fmt::format("Import version {} of {}", version, domain),
          [domain, version](const ModelPtr& model) -> Result<ModelPtr> {
            ModelEditor editor(model);
            for (Opset& opset : editor.header().opsets) {
              if (opset.domain == domain) opset.version = version;
            }
            return editor.finish();
          }};
}

Edit changeVersions(int64_t irVersion, int64_t opset) {
  std::vector<std::string> parts;
  if (irVersion > 0) parts.push_back(fmt::format("IR version {}", irVersion));
  if (opset > 0) parts.push_back(fmt::format("opset {}", opset));
  return {"Change the model to " + listed(parts), [irVersion, opset](const ModelPtr& model) -> Result<ModelPtr> {
            const std::vector<NodeId> changed = opset > 0 ? nodesChangedByOpset(*model, opset) : std::vector<NodeId>{};
            if (changed.empty()) return withStamps(model, irVersion, opset);
            const auto converted = convertOpset(*model, opset);
            if (converted) return withStamps(*converted, irVersion, 0);
            // The converter lacks steps for the newest opsets, which mostly add what older models do not use.
            const auto fits = [&](NodeId id) {
              return usesNothingNew(model->node(id), findSchema("", model->node(id).opType, opset));
            };
            const bool mayStamp =
                opset < model->opset() && opset >= firstSettledOpset && std::ranges::all_of(changed, fits);
            return mayStamp ? withStamps(model, irVersion, opset) : converted;
          }};
}

}  // namespace onnxscope

#include "core/passes/lowering/lowering.h"

#include <algorithm>

#include "core/base/cancelling.h"
#include "core/base/guarded.h"
#include "core/model/lineage.h"
#include "core/model/queries.h"
#include "core/passes/change_opset.h"
#include "core/passes/lowering/families.h"
#include "core/passes/lowering/needless_casts.h"
#include "core/shapes/infer.h"

namespace onnxscope {
namespace {

// For a model that has no standard operator yet. It has LayerNormalization, and importers have long known it.
constexpr int64_t usualOpset = 17;

std::vector<NodeId> candidatesAmong(const Model& model, const Lowering& lowering, std::span<const NodeId> nodes) {
  const std::vector<std::string> operators = lowering.rule.pattern.rootOperators();
  std::vector<NodeId> candidates;
  for (const NodeId id : nodes) {
    if (!model.contains(id) || isInFunction(model, model.node(id).graph)) continue;
    const Node& node = model.node(id);
    const std::string name = node.domain.empty() ? node.opType : node.domain + "." + node.opType;
    // A function of the model may have an operator's name, and mean something else.
    if (operators.empty() || (std::ranges::count(operators, name) > 0 && !model.functionOf(node)))
      candidates.push_back(id);
  }
  return candidates;
}

ModelPtr withStandardOpset(const ModelPtr& model, int64_t opset) {
  ModelEditor editor(model);
  std::erase_if(editor.header().opsets, [](const Opset& each) { return each.domain.empty(); });
  editor.header().opsets.push_back({"", opset});
  return editor.finish();
}

Result<ModelPtr> withOpsetOfAtLeast(ModelPtr model, int64_t least, const Progress& progress) {
  if (model->opset() >= std::max<int64_t>(least, 1)) return model;
  const auto isStandard = [&](NodeId id) {
    return model->node(id).domain.empty() && !isInFunction(*model, model->node(id).graph);
  };
  if (std::ranges::none_of(model->allNodes(), isStandard)) {
    int64_t ofFunctions = 0;
    for (const GraphId id : model->functions()) ofFunctions = std::max(ofFunctions, model->opsetOf({.graph = id}));
    model = withStandardOpset(model, ofFunctions > 0 ? ofFunctions : std::max(least, usualOpset));
  }
  return changeOpset(std::max(least, model->opset())).apply(model, progress);
}

std::vector<NodeId> successorsOf(const Model& before, const Model& after, std::span<const NodeId> nodes) {
  const Lineage lineage = lineageBetween(before, after).value();
  std::vector<NodeId> successors;
  for (const NodeId id : nodes) std::ranges::copy(lineage.nodes.successors(id), std::back_inserter(successors));
  return successors;
}

// Gives the same model if the lowering fits no node.
ModelPtr lowerAt(const ModelPtr& model, const ShapesPtr& shapes, const Lowering& lowering,
                 std::span<const NodeId> nodes, const Progress& progress) {
  Rewriter rewriter(model, shapes);
  std::unordered_set<NodeId> fitted;
  for (const NodeId id : nodes) {
    throwIfCancelled(progress);
    if (!rewriter.contains(id)) continue;
    rewrite::Site site(rewriter, rewriter.node(id), {.nodes = {id}});
    if (lowering.rule.rewrite(site)) fitted.insert(id);
  }
  if (fitted.empty()) return model;
  if (lowering.pass) return lowering.pass(model, std::move(fitted));
  return lowering::withoutNeedlessCasts(rewriter.finish(), *model, progress);
}

struct Needs {
  explicit Needs(const Model& model) {
    for (const GraphId id : model.functions()) domains.insert(model.graph(id).function->domain);
    for (const NodeId id : model.allNodes()) {
      domains.insert(model.node(id).domain);
      functions.insert(model.functionOf(model.node(id)));
    }
  }

  std::unordered_set<std::string> domains;
  std::unordered_set<GraphId> functions;
};

// Without the functions and the imports that were needed only before.
ModelPtr withoutLeftovers(const ModelPtr& model, const Needs& before) {
  const Needs now(*model);
  ModelEditor editor(model);
  size_t dropped = std::erase_if(editor.header().opsets, [&](const Opset& each) {
    return !each.domain.empty() && before.domains.contains(each.domain) && !now.domains.contains(each.domain);
  });
  for (const GraphId id : model->functions()) {
    if (!before.functions.contains(id) || now.functions.contains(id)) continue;
    editor.graph(id).function.reset();
    ++dropped;
  }
  return dropped == 0 ? model : withoutLeftovers(editor.finish(), before);
}

}  // namespace

const std::vector<Lowering>& lowerings() {
  using namespace lowering;
  static const Family all = [] {
    Family joined;
    for (const auto family : {fusedLowerings, normalizationLowerings, attentionLowerings, quantizedLowerings,
                              standardLowerings, integerLowerings, einsumLowerings, maskLowerings,
                              machineLearningLowerings, treeLowerings, functionLowerings, typeLowerings})
      std::ranges::move(family(), std::back_inserter(joined));
    std::ranges::stable_partition(joined, [](const Lowering& each) { return each.assumption.empty(); });
    return joined;
  }();
  return all;
}

Result<ModelPtr> lower(const ModelPtr& model, const ShapesPtr& shapes, const Lowering& lowering,
                       std::span<const NodeId> nodes, const Progress& progress) {
  return guarded([&]() -> ModelPtr {
    std::vector<NodeId> candidates = candidatesAmong(*model, lowering, nodes);
    if (candidates.empty()) return nullptr;
    const Result<ModelPtr> converted = withOpsetOfAtLeast(model, lowering.rule.leastOpset, progress);
    if (!converted && !converted.error().cancelled) return nullptr;
    const ModelPtr start = orThrow(converted);
    if (start != model) candidates = candidatesAmong(*start, lowering, successorsOf(*model, *start, candidates));
    const ShapesPtr startShapes = start == model && shapes ? shapes : orThrow(inferShapes(*start, {}, progress));
    const ModelPtr lowered = lowerAt(start, startShapes, lowering, candidates, progress);
    return lowered == start ? nullptr : withoutLeftovers(lowered, Needs(*model));
  });
}

}  // namespace onnxscope

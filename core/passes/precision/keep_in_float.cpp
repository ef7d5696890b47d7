#include "core/passes/precision/keep_in_float.h"

#include <algorithm>

#include "core/base/guarded.h"
#include "core/model/weight_data.h"
#include "core/ops/conversions.h"
#include "core/ops/ops.h"
#include "core/passes/finish_edit.h"
#include "core/passes/precision/float32.h"
#include "core/passes/precision/quantized/pairs.h"
#include "core/rewrite/node_builder.h"
#include "core/shapes/infer.h"

namespace onnxscope {
namespace {

// The nodes read each float16 weight as a Cast of the original's, which goes once they compute in float32.
ModelPtr withOriginalWeightsCast(const ModelPtr& model, const std::vector<NodeId>& nodes,
                                 const Counterparts& counterparts) {
  Rewriter rewriter(model);
  std::unordered_map<ValueId, ValueId> wide;
  for (const NodeId id : nodes) {
    const Node& node = model->node(id);
    for (int slot = 0; slot < std::ssize(node.inputs); ++slot) {
      const ValueId input = node.inputs[slot];
      const WeightPtr half = model->constant(input);
      const auto known = counterparts.find(input);
      if (!half || half->type() != ElementType::Float16 || known == counterparts.end()) continue;
      const WeightPtr exact = known->second.weight;
      if (!exact || exact->type() != ElementType::Float32) continue;
      if (!wide.contains(input)) {
        wide[input] =
            rewriter.addConstant(model->mainGraph().id, model->value(input).name + "_float32",
                                 derivedWeight(exact->type(), exact->dims(), [exact] { return exact->read(); }));
      }
      rewriter.setInput({id, slot}, ops::castTarget(node) == ElementType::Float32
                                        ? wide[input]
                                        : NodeBuilder(rewriter, node).cast(wide[input], ElementType::Float16));
    }
  }
  for (const auto& [half, exact] : wide) rewriter.pruneConstant(half);
  return rewriter.finish();
}

// A Reshape or the like that stayed in float16 between two nodes in float32 would still round what passes through it.
std::vector<NodeId> withNodesBetween(const Model& model, std::vector<NodeId> nodes) {
  std::vector<bool> isKept(model.nodeSlots());
  for (const NodeId id : nodes) isKept[id.index] = true;
  const std::vector<NodeId> order = quantized::nodesInRunningOrder(model);
  std::vector<bool> leadsToFloat = isKept;
  for (auto id = order.rbegin(); id != order.rend(); ++id) {
    const Node& node = model.node(*id);
    if (ops::castTarget(node) == ElementType::Float32) leadsToFloat[id->index] = true;
    if (!leadsToFloat[id->index]) continue;
    for (const ValueId input : node.inputs) {
      const NodeId producer = model.producer(input);
      if (producer && addsNoRounding(model.node(producer))) leadsToFloat[producer.index] = true;
    }
  }
  for (const NodeId id : order) {
    const auto isFromKept = [&](ValueId input) { return model.producer(input) && isKept[model.producer(input).index]; };
    if (isKept[id.index] || !leadsToFloat[id.index] || !addsNoRounding(model.node(id)) ||
        std::ranges::none_of(model.node(id).inputs, isFromKept))
      continue;
    isKept[id.index] = true;
    nodes.push_back(id);
  }
  return nodes;
}

ModelPtr withNodesInFloat32(ModelPtr model, std::vector<NodeId> nodes, const Counterparts& counterparts,
                            const Progress& progress) {
  std::erase_if(nodes, [&](NodeId id) { return !model->contains(id); });
  const ShapesPtr shapes = orThrow(inferShapes(*model, {}, progress));
  nodes = withNodesBetween(*model, withWholeIdioms(*model, *shapes, std::move(nodes)));
  std::erase_if(nodes, [&](NodeId id) {
    return !canChangeFloatType(*model, *shapes, model->node(id), ElementType::Float16, ElementType::Float32);
  });
  if (nodes.empty()) return model;
  model = withOriginalWeightsCast(model, nodes, counterparts);
  const Result<ModelPtr> widened = keepInFloat32(nodes).apply(model, progress);
  // Casts of weights are all that was to change, and they no longer read float16.
  const bool areAllCasts = std::ranges::all_of(nodes, [&](NodeId id) { return model->node(id).is("Cast"); });
  return !widened && !widened.error().cancelled && areAllCasts ? model : orThrow(widened);
}

}  // namespace

std::vector<size_t> roundingsAt(const Roundings& roundings, std::span<const NodeId> nodes) {
  const std::unordered_set<NodeId> chosen(nodes.begin(), nodes.end());
  std::vector<size_t> found;
  for (size_t index = 0; index < roundings.all.size(); ++index) {
    if (std::ranges::any_of(roundings.all[index].nodes, [&](NodeId id) { return chosen.contains(id); }))
      found.push_back(index);
  }
  return found;
}

std::vector<size_t> withCompanions(const Roundings& roundings, std::vector<size_t> taken) {
  const Model& model = *roundings.form.model;
  std::unordered_map<ValueId, size_t> byValue;  // Of sources and results.
  for (size_t index = 0; index < roundings.all.size(); ++index) {
    for (const auto* pairs : {&roundings.all[index].pairs, &roundings.all[index].followers}) {
      for (const QuantizedPair& pair : *pairs) {
        byValue[pair.result] = index;
        if (pair.source) byValue.try_emplace(pair.source, index);
      }
    }
  }
  std::unordered_set<size_t> isTaken(taken.begin(), taken.end());
  const auto remainingAt = [&](ValueId id) {
    const auto found = byValue.find(id);
    return found == byValue.end() || isTaken.contains(found->second) ? std::nullopt : std::optional(found->second);
  };
  for (const size_t index : std::vector(taken)) {
    for (const QuantizedPair& pair : roundings.all[index].pairs) {
      for (const Use& use : model.uses(pair.result)) {
        const Node& reader = model.node(use.node);
        if (use.slot != 1 || !ops::isAnyOf(reader, {"Conv", "ConvTranspose", "Gemm"}) || !remainingAt(reader.input(0)))
          continue;
        ValueId output = reader.output(0);
        const auto later = model.uses(output);
        if (later.size() == 1 && ops::isAnyOf(model.node(later[0].node), {"Relu", "Clip"}))
          output = model.node(later[0].node).output(0);
        if (const auto companion = remainingAt(output)) {
          isTaken.insert(*companion);
          taken.push_back(*companion);
        }
      }
    }
  }
  return taken;
}

Result<ModelPtr> withoutRoundings(const Roundings& roundings, std::span<const size_t> taken,
                                  const Counterparts& counterparts, const Evaluator& evaluate,
                                  std::vector<NodeId> halfNodes, const Progress& progress) {
  return guarded([&] {
    std::vector<const RoundedTensor*> quantized;
    for (const size_t index : taken) {
      const RoundedTensor& rounding = roundings.all[index];
      if (rounding.isHalf()) {
        halfNodes.insert(halfNodes.end(), rounding.nodes.begin(), rounding.nodes.end());
      } else {
        quantized.push_back(&rounding);
      }
    }
    ModelPtr model = roundings.converted;
    if (!quantized.empty())
      model =
          orThrow(withRefreshedShapes(quantized::withoutPairs(roundings, quantized, counterparts, evaluate), model));
    return halfNodes.empty() ? model : withNodesInFloat32(model, std::move(halfNodes), counterparts, progress);
  });
}

}  // namespace onnxscope

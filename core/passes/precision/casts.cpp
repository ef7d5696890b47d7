#include "core/passes/precision/casts.h"

#include <algorithm>
#include <map>

#include "core/base/cancelling.h"
#include "core/base/guarded.h"
#include "core/base/lists.h"
#include "core/model/queries.h"
#include "core/model/weight_data.h"
#include "core/ops/conversions.h"
#include "core/ops/ops.h"
#include "core/passes/cycles.h"
#include "core/passes/finish_edit.h"
#include "core/passes/model_parts.h"
#include "core/passes/precision/weight_blocks.h"
#include "core/passes/repairs/repairs.h"
#include "core/rewrite/driver.h"
#include "core/shapes/infer.h"

namespace onnxscope {
namespace {

constexpr int64_t mostElementsOfSmallConstant = 1 << 16;

WeightPtr weightCastTo(const WeightPtr& weight, ElementType to) {
  if (weight->count() <= mostElementsOfSmallConstant) return Weight::of(orThrow(orThrow(weight->read()).cast(to)));
  return derivedWeight(to, weight->dims(), [weight, to] {
    return guarded([&] {
      Tensor all = orThrow(Tensor::allocate(to, weight->dims()));
      forEachBlock(*weight, 1, [&](int64_t first, const Tensor& block) {
        const Tensor converted = orThrow(block.cast(to));
        std::memcpy(&all.mutableBytes()[first * elementBytes(to)], converted.bytes().data(), converted.bytes().size());
      });
      return all;
    });
  });
}

// What a Cast to float16 or float32 gives; Undefined for any other node.
ElementType floatTargetOf(const Node* node) {
  const ElementType to = node ? ops::castTarget(*node) : ElementType::Undefined;
  return to == ElementType::Float16 || to == ElementType::Float32 ? to : ElementType::Undefined;
}

// Tidies up after nodes were given another type. A rounding that the model had before may be meant, and stays.
class CastCleaner {
 public:
  CastCleaner(const ModelPtr& model, const Model& before, const Shapes& shapes)
      : model_(*model), before_(before), shapes_(shapes), rewriter_(model) {}

  Result<ModelPtr> clean() {
    const std::vector<NodeId> casts = filtered(rewrite::rewritableNodes(rewriter_), [&](NodeId id) {
      return floatTargetOf(&model_.node(id)) != ElementType::Undefined;
    });
    for (const auto step : {&CastCleaner::shorten, &CastCleaner::foldIntoConstant, &CastCleaner::mergeWithEarlier}) {
      for (const NodeId id : casts)
        if (rewriter_.contains(id)) (this->*step)(Node(rewriter_.node(id)));
    }
    return finishEdit(rewriter_);
  }

 private:
  bool isNew(const Node& cast) const {
    return !before_.contains(cast.id) || floatTargetOf(&before_.node(cast.id)) != floatTargetOf(&cast);
  }

  ElementType typeOf(ValueId id) const {
    if (const auto changed = changedTypes_.find(id); changed != changedTypes_.end()) return changed->second;
    return model_.contains(id) ? shapes_.of(id).element : ElementType::Undefined;
  }

  void bypass(const Node& cast, ValueId source) {
    const ValueId result = cast.output(0);
    if (rewriter_.isOutput(result)) {
      rewriter_.replace(result, source);
      return;
    }
    while (!rewriter_.uses(result).empty()) rewriter_.setInput(rewriter_.uses(result).back(), source);
    rewriter_.editor().noteSuccessor(result, source);
    rewriter_.prune(result);
  }

  void shorten(const Node& cast) {
    ValueId source = cast.input(0);
    const Node* earlier = rewriter_.producer(source);
    const ElementType between = floatTargetOf(earlier);
    if (between != ElementType::Undefined && (isNew(cast) || isNew(*earlier))) {
      source = earlier->input(0);
      rewriter_.setInput({cast.id, 0}, source);
      rewriter_.prune(cast.input(0));
    }
    if (typeOf(source) == floatTargetOf(&cast)) return bypass(cast, source);
    if (!isNew(cast)) return;
    const auto uses = rewriter_.uses(cast.output(0));
    for (const Use use : std::vector(uses.begin(), uses.end()))
      if (ops::has(rewriter_.node(use.node), ops::ReadsOnlyShape)) rewriter_.setInput(use, source);
    rewriter_.prune(cast.output(0));
  }

  bool isOnlyCastTo(ValueId source, ElementType to) const {
    return !rewriter_.isOutput(source) && std::ranges::all_of(rewriter_.uses(source), [&](Use use) {
      const Node& reader = rewriter_.node(use.node);
      return floatTargetOf(&reader) == to || ops::has(reader, ops::ReadsOnlyShape);
    });
  }

  void foldIntoConstant(const Node& cast) {
    const ValueId source = cast.input(0);
    const ElementType to = floatTargetOf(&cast);
    if (typeOf(source) == to) return bypass(cast, source);
    const WeightPtr data = isNew(cast) && model_.contains(source) ? constantOrFill(model_, source) : nullptr;
    if (!data || !isFloating(data->type()) || data->isSparse()) return;
    // A runtime widens it once, when it loads the model, and the file stays small.
    if (to == ElementType::Float32 && data->count() > mostElementsOfSmallConstant) return;
    if (isOnlyCastTo(source, to)) {
      replaceStoredData(rewriter_.editor(), source, weightCastTo(data, to));
      changedTypes_[source] = to;
      return bypass(cast, source);
    }
    // A large weight that is needed in both types is not stored twice.
    if (!model_.constant(source) || data->count() > mostElementsOfSmallConstant) return;
    ValueId& copy = copies_[source];
    if (!copy) {
      const Value& value = model_.value(source);
      copy = rewriter_.addConstant(value.graph, fmt::format("{}_{}", value.name, typeName(to)), weightCastTo(data, to));
    }
    bypass(cast, copy);
  }

  void mergeWithEarlier(const Node& cast) {
    const auto [first, isFirst] =
        results_.try_emplace({cast.input(0), floatTargetOf(&cast), cast.graph}, cast.output(0));
    if (!isFirst && !rewriter_.isOutput(cast.output(0))) bypass(cast, first->second);
  }

  const Model& model_;
  const Model& before_;
  const Shapes& shapes_;
  Rewriter rewriter_;
  std::map<ValueId, ElementType> changedTypes_;
  std::map<ValueId, ValueId> copies_;  // Of constants, in the other type.
  std::map<std::tuple<ValueId, ElementType, GraphId>, ValueId> results_;
};

}  // namespace

WeightPtr constantOrFill(const Model& model, ValueId value) {
  const Node* producer = producerNode(model, value);
  if (!producer || !producer->is("ConstantOfShape")) return model.constant(value);
  const Attribute* fill = producer->attribute("value");
  return fill && !fill->tensors.empty() ? fill->tensors.front() : Weight::of(Tensor::of<float>({1}, {0}));
}

Result<ModelPtr> withFloatType(const ModelPtr& model, std::vector<NodeId> nodes, ElementType from, ElementType to,
                               const Progress& progress) {
  return guarded([&] {
    refuseCycles(*model);
    const ModelPtr retyped = orThrow(computeIn({}, std::move(nodes), from, to).apply(model, progress));
    const ShapesPtr shapes = orThrow(inferShapes(*retyped, {}, quietly(progress)));
    return orThrow(CastCleaner(retyped, *model, *shapes).clean());
  });
}

}  // namespace onnxscope

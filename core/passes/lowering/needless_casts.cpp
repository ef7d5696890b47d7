#include "core/passes/lowering/needless_casts.h"

#include <algorithm>
#include <cmath>

#include "core/base/guarded.h"
#include "core/ops/conversions.h"
#include "core/ops/ops.h"
#include "core/passes/lowering/operators.h"
#include "core/passes/precision/quantized/integer_operators.h"
#include "core/rewrite/driver.h"
#include "core/rewrite/queries.h"
#include "core/shapes/infer.h"
#include "core/tensor/rounding.h"

namespace onnxscope::lowering {
namespace {

// Whether it holds only whole numbers within these bounds.
bool isWholeWithin(const Rewriter& rewriter, ValueId id, std::pair<double, double> bounds, int depth = 0) {
  constexpr int deepest = 8;
  constexpr std::pair unbounded{-HUGE_VAL, HUGE_VAL};
  if (const std::optional<Tensor> values = rewrite::smallConstant(rewriter, id)) {
    for (int64_t i = 0; i < values->count(); ++i) {
      const double value = values->number(i);
      if (value != std::floor(value) || value < bounds.first || value > bounds.second) return false;
    }
    return true;
  }
  const Node* source = rewriter.producer(id);
  if (!source || depth == deepest) return false;
  const auto holds = [&](size_t slot, std::pair<double, double> within) {
    return isWholeWithin(rewriter, source->input(slot), within, depth + 1);
  };
  if (source->is("Cast")) {
    const ElementType from = rewriter.shape(source->input(0)).element;
    return isSmallInteger(from) && bitWidth(ops::castTarget(*source)) >= 32 && limitsOf(from).first >= bounds.first &&
           limitsOf(from).second <= bounds.second;
  }
  if (source->is("Clip")) return holds(0, unbounded) && holds(1, bounds) && holds(2, bounds);
  if (source->is("Round")) return bounds == unbounded;
  if (source->is("Add")) return bounds == unbounded && holds(0, unbounded) && holds(1, unbounded);
  return quantized::movesValues(*source) && !ops::isAnyOf(*source, {"Concat", "Pad"}) && holds(0, bounds);
}

// Whether the value is the same after a Cast to `inner` and back.
bool survivesCast(const Rewriter& rewriter, ValueId id, ElementType inner, bool mayRound) {
  const ElementType outer = rewriter.shape(id).element;
  if (outer == ElementType::Int32 && inner == ElementType::Int64) return true;
  if (bitWidth(outer) < 16) return false;
  if (isFloating(outer) && isFloating(inner))
    return bitWidth(inner) > bitWidth(outer) || (mayRound && bitWidth(inner) >= 16);
  return isSmallInteger(inner) && isWholeWithin(rewriter, id, limitsOf(inner));
}

}  // namespace

ModelPtr withoutNeedlessCasts(const ModelPtr& model, const Model& before, const Progress& progress) {
  const auto isNewCast = [&](NodeId id) { return !before.contains(id) && model->node(id).is("Cast"); };
  if (std::ranges::none_of(model->allNodes(), isNewCast)) return model;
  const auto bypass = [&](rewrite::Site& site) -> rewrite::Replacement {
    const Node& last = site.root;
    const auto hasItsType = [&](ValueId id) { return id && site.rewriter.shape(id).element == ops::castTarget(last); };
    if (isNewCast(last.id) && hasItsType(last.input(0))) return last.input(0);
    const Node* first = site.rewriter.producer(last.input(0));
    if (!first || !first->is("Cast") || !hasItsType(first->input(0))) return rewrite::refusal("it casts nothing back");
    // Between two nodes that have just been given a wider type, the old one would only round.
    const int newOnes = isNewCast(first->id) + isNewCast(last.id);
    if (newOnes == 0 || !survivesCast(site.rewriter, first->input(0), ops::castTarget(*first), newOnes == 2))
      return rewrite::refusal("it may change values");
    return first->input(0);
  };
  Rewriter rewriter(model, orThrow(inferShapes(*model, {}, progress)));
  const rewrite::Rule rules[] = {{"Remove needless Casts", rewrite::op("Cast"), bypass}};
  rewrite::Tally tally;
  orThrow(rewrite::applyRules(rewriter, rules, tally, progress));
  return rewriter.finish();
}

}  // namespace onnxscope::lowering

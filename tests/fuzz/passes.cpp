// One pass on each model. What it gives is then saved, compared with the model, and stored as a patch.

#include <array>

#include "core/base/digest.h"
#include "core/base/guarded.h"
#include "core/cost/wording.h"
#include "core/diff/merged_graph.h"
#include "core/layout/structure.h"
#include "core/model/load.h"
#include "core/model/patch.h"
#include "core/model/save.h"
#include "core/passes/by_hand/reapply.h"
#include "core/passes/by_hand/wiring.h"
#include "core/passes/change_opset.h"
#include "core/passes/lowering/lowering.h"
#include "core/passes/precision/casts.h"
#include "core/passes/precision/float16/choice.h"
#include "core/passes/precision/float16/masks.h"
#include "core/passes/precision/float32.h"
#include "core/passes/precision/int8/writer.h"
#include "core/passes/precision/keep_in_float.h"
#include "core/passes/simplify/simplify.h"
#include "core/shapes/infer.h"
#include "core/shapes/size_search.h"
#include "providers/eigen/evaluator.h"
#include "tests/fuzz/fuzzer.h"

using namespace onnxscope;

namespace {

struct Case {
  ModelPtr model;
  ShapesPtr shapes;
  uint64_t choice;  // Follows from the bytes, so that a finding can be repeated.

  std::vector<NodeId> nodes() const { return {model->allNodes().begin(), model->allNodes().end()}; }
};

ModelPtr simplified(const Case& given) { return orThrow(simplify(given.model, {.evaluate = eigen::evaluate})).model; }

ModelPtr inAnotherOpset(const Case& given) {
  const auto step = static_cast<int64_t>(given.choice % (newestConvertibleOpset - oldestConvertibleOpset + 1));
  return orThrow(changeOpset(oldestConvertibleOpset + step).apply(given.model));
}

ModelPtr lowered(const Case& given) {
  const std::vector<Lowering>& all = lowerings();
  for (size_t tried = 0; tried < all.size(); ++tried) {
    const Lowering& lowering = all[(given.choice + tried) % all.size()];
    if (ModelPtr result = orThrow(lower(given.model, given.shapes, lowering, given.nodes()))) return result;
  }
  return given.model;
}

ModelPtr inFloat16(const Case& given) {
  const ModelPtr model = float16::withClampedMasks(given.model).model;
  const ShapesPtr shapes = inferShapes(*model).value();
  float16::ValueRanges ranges;
  float16::addRangesOfConstants(*model, ranges, {});
  const std::vector<NodeId> nodes = float16::Choice(*model, *shapes, ranges).nodesToConvert();
  return orThrow(withFloatType(model, nodes, ElementType::Float32, ElementType::Float16));
}

ModelPtr inInt8(const Case& given) {
  const Progress progress;
  int8::Plan plan = int8::startPlan(int8::withFoldedWeights(given.model, eigen::evaluate, progress), false);
  int8::finishPlan(plan, progress);
  int8::RoundedWeights rounded(plan, progress);
  return int8::writeModel(plan, int8::fastestForms(plan), rounded, progress);
}

ModelPtr backInFloat(const Case& given) {
  const Roundings roundings = orThrow(findRoundings(given.model, narrowTypesOf(*given.model)));
  const std::vector<size_t> taken = withCompanions(roundings, roundingsAt(roundings, given.nodes()));
  return orThrow(withoutRoundings(roundings, taken, {}, eigen::evaluate));
}

ModelPtr inFloat32(const Case& given) { return orThrow(keepInFloat32(given.nodes()).apply(given.model)); }

// Finding the structure finds the idioms and the modules.
ModelPtr measured(const Case& given) {
  layout::findStructure(given.model, given.shapes);
  const Sizes sizes = chooseSizes(*given.shapes).value_or(Sizes());
  const ModelCostPtr cost = costOf(given.model, given.shapes, nullptr, sizes).value();
  peakMemoryText(*cost);
  caveatsOf(*cost);
  for (const Measure& measure : measures) measure.text(cost->total);
  return given.model;
}

// What was saved must open again. Null if it cannot be saved.
ModelPtr reopened(const Model& model) {
  const auto saved = serializeModel(model);
  return saved ? parseModel(*saved).value() : nullptr;
}

void compare(const ModelPtr& before, const ModelPtr& after) {
  const ModelDiff diff = diffModels(before, after).value();
  for (const ModelChange& change : diff.changes) {
    diff.placeOf(change);
    diff.detailOf(change);
  }
  mergeGraphs(diff).value();
  matchLineage(*before, *after).value();
}

// Onto the model itself, and onto another export of it that lacks a node.
void replay(const Case& given, const Model& edited) {
  const Result<Patch> patch = makePatch(*given.model, edited);
  if (!patch) return;
  if (const auto again = applyPatch(*patch, given.model)) reopened(**again);
  const std::vector<NodeId> nodes = given.nodes();
  if (nodes.empty()) return;
  const auto shorter = bypassNodes({nodes[given.choice % nodes.size()]}).apply(given.model);
  const ModelPtr other = shorter ? reopened(**shorter) : nullptr;
  if (!other) return;
  compare(given.model, other);
  if (const auto patched = reapplyEdits([&] { return patch; }).apply(other)) reopened(**patched);
}

}  // namespace

void exercise(std::string_view bytes) {
  const auto model = parseModel(bytes);
  if (!model) return;
  constexpr std::array passes{simplified, inAnotherOpset, lowered, inFloat16, inInt8, backInFloat, inFloat32, measured};
  const uint64_t digest = Digest().add(bytes).value() >> 32;
  const Case given{*model, inferShapes(**model).value(), digest / passes.size()};
  const Result<ModelPtr> edited = guarded([&] { return passes.at(digest % passes.size())(given); });
  if (!edited) return;
  if (const ModelPtr saved = reopened(**edited)) compare(*model, saved);
  replay(given, **edited);
}

#include "app/services/explain/half_overflow.h"

#include <algorithm>

#include "app/services/convert/batch_run.h"
#include "core/base/lists.h"
#include "core/base/text.h"
#include "core/passes/precision/float16/choice.h"
#include "core/passes/precision/float32.h"
#include "core/shapes/infer.h"

namespace onnxscope::explain {
namespace {

convert::BatchRun runOnFeeds(const Investigation& investigation, const ModelPtr& model) {
  return {.model = model,
          .config = investigation.run.config,
          .stage = "Looking for a repair",
          .count = 1,
          .feeds = [&](size_t) { return investigation.run.feeds.data; }};
}

// The model is run in float32, which shows every overflow at once: in float16, the first one hides the later ones.
std::vector<NodeId> nodesNeedingFloat32(const Investigation& investigation, const ModelPtr& wide) {
  const ShapesPtr shapes = orThrow(inferShapes(*wide, {}, {.isCancelled = investigation.progress.isCancelled}));
  float16::ValueRanges ranges;
  convert::BatchRun batch = runOnFeeds(investigation, wide);
  batch.config.optimization = Optimization::None;
  batch.watched = float16::valuesToMeasure(*wide, *shapes);
  // Not the weights, which were in float16 and so fit it.
  std::erase_if(batch.watched, [&](ValueId id) {
    const NodeId producer = wide->producer(id);
    return producer && !investigation.model().contains(producer);
  });
  batch.watch = [&](ValueId id, const Tensor& tensor) { ranges[id].add(tensor); };
  if (convert::runBatch(investigation.worker, batch, investigation.progress).failure) return {};
  // What is NaN or Inf in float32 too has another cause.
  if (std::ranges::any_of(ranges, [](const auto& entry) { return entry.second.hasNanOrPlusInfinity; })) return {};

  std::vector<NodeId> nodes;
  for (const auto& [reason, kept] : float16::Choice(*wide, *shapes, ranges).keptNodes())
    if (reason == float16::Reason::Overflow || reason == float16::Reason::Norm)
      nodes.insert(nodes.end(), kept.begin(), kept.end());
  return nodes;
}

bool curesOverflow(const Investigation& investigation, const Edit& edit) {
  const auto repaired = Experiment::optional(edit.apply(investigation.analysis().model, investigation.progress));
  if (!repaired) return false;
  convert::BatchRun batch = runOnFeeds(investigation, *repaired);
  if (convert::runBatch(investigation.worker, batch, investigation.progress).failure) return false;
  batch.steps = true;
  bool hasOverflow = false;
  batch.finish = [&](size_t, const NamedData&, const NamedData& outputs) {
    ValueRange range;
    for (const auto& [name, datum] : outputs)
      if (datum.isTensor() && isFloating(datum.tensor.type()))
        range.add(orThrow(datum.tensor.cast(ElementType::Float32)));
    hasOverflow = range.hasNanOrPlusInfinity;
  };
  const convert::BatchOutcome outcome = convert::runBatch(investigation.worker, batch, investigation.progress);
  return !outcome.failure && !hasOverflow && outcome.madeNonFinite.empty();
}

}  // namespace

bool isHalf(const Investigation& investigation, ValueId id) {
  return id && investigation.analysis().symbolic->of(id).element == ElementType::Float16;
}

void offerFloat32(Investigation& investigation, Diagnostic& found) {
  const Model& model = investigation.model();
  const std::vector<NodeId> all = filtered(model.allNodes(), [&](NodeId id) {
    return canChangeFloatType(model, *investigation.analysis().symbolic, model.node(id), ElementType::Float16,
                              ElementType::Float32);
  });
  const auto wide =
      Experiment::optional(keepInFloat32(all).apply(investigation.analysis().model, investigation.progress));
  if (!wide) return;
  std::vector<NodeId> needed = nodesNeedingFloat32(investigation, *wide);
  std::erase_if(needed, [&](NodeId id) { return !std::ranges::binary_search(all, id); });
  // The Casts within a norm are gone from the wide model.
  needed = withWholeIdioms(model, *investigation.analysis().symbolic, std::move(needed));
  for (const std::vector<NodeId>& nodes : {needed, all}) {
    const Edit edit = keepInFloat32(nodes);
    if (!curesOverflow(investigation, edit)) continue;
    found.fixes.push_back(Fix::guess(edit, "no other node overflows on other feeds, and that the rounding may change"));
    std::vector<std::string> names;
    for (const NodeId id : nodes) names.push_back(model.displayName(id));
    found.advice.push_back(
        fmt::format("convert the float32 model with `onnxscope convert --to float16`, or have your converter leave out "
                    "{} (node_block_list)",
                    listed(names, "and", 4)));
    return;
  }
}

}  // namespace onnxscope::explain

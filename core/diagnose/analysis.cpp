#include "core/diagnose/analysis.h"

#include "core/diagnose/examination.h"

namespace onnxscope {
namespace {

Result<AnalysisPtr> completed(Analysis analysis, bool onFeeds, NodeId focus, const Progress& progress) {
  if (onFeeds && !analysis.concrete) {
    auto concrete =
        inferShapes(*analysis.model, feedFacts(*analysis.model, analysis.plan, analysis.feedShapes), progress);
    if (!concrete) return fail(concrete.error());
    analysis.concrete = *concrete;
  }
  progress.report("Checking");
  auto diagnostics = examine(analysis, focus, progress);
  if (!diagnostics) return fail(diagnostics.error());
  analysis.diagnostics = std::move(*diagnostics);
  return std::make_shared<const Analysis>(std::move(analysis));
}

}  // namespace

Result<AnalysisPtr> analyse(ModelPtr model, FeedPlan plan, RuntimeTraits runtime, ShapesPtr symbolic,
                            const Progress& progress, NodeLoaderPtr loader) {
  if (!symbolic) {
    auto inferred = inferShapes(*model, {}, progress);
    if (!inferred) return fail(inferred.error());
    symbolic = *inferred;
  }
  FeedShapes feedShapes = planShapes(*model, *symbolic, plan);
  const bool onFeeds = !plan.saysNothingOfSizes();
  Analysis analysis{std::move(model), std::move(plan), std::move(runtime), std::move(symbolic), std::move(feedShapes)};
  analysis.loader = std::move(loader);
  return completed(std::move(analysis), onFeeds, {}, progress);
}

Result<AnalysisPtr> reanalyseAt(const Analysis& analysis, NodeId focus, const Progress& progress) {
  return completed(analysis, true, focus, progress);
}

}  // namespace onnxscope

#pragma once

#include "core/base/progress.h"
#include "core/diagnose/diagnostic.h"
#include "core/feeds/feed_plan.h"
#include "core/model/runtime_traits.h"

namespace onnxscope {

class NodeLoader;
using NodeLoaderPtr = std::shared_ptr<NodeLoader>;

// All that is known of a model and its feeds without running it.
struct Analysis {
  ModelPtr model;
  FeedPlan plan;
  RuntimeTraits runtime;
  ShapesPtr symbolic;
  FeedShapes feedShapes;
  ShapesPtr concrete;       // Inferred again on the feeds' sizes; null while the plan says nothing of sizes.
  Diagnostics diagnostics;  // Errors first.
  NodeLoaderPtr loader;     // Null if the runtime is not asked which nodes it loads.
};

using AnalysisPtr = std::shared_ptr<const Analysis>;

// Pass the model's symbolic shapes if they are at hand. Fails only when cancelled.
Result<AnalysisPtr> analyse(ModelPtr model, FeedPlan plan, RuntimeTraits runtime, ShapesPtr symbolic = {},
                            const Progress& progress = {}, NodeLoaderPtr loader = {});

// For an error message from a run elsewhere: the diagnostics, the one that explains it first, with the sizes that it
// quotes. The plan of the result holds the input sizes that they imply.
Result<AnalysisPtr> explainPastedError(const Analysis& analysis, std::string_view message);

}  // namespace onnxscope

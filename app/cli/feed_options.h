#pragma once

#include "app/cli/options.h"
#include "core/feeds/feed_plan.h"

namespace onnxscope {

// From --feed, --dim, --shape, --image, --generate, --cast and --seed.
Result<FeedPlan> feedPlanOf(const Options& options, const Model& model, const Shapes& symbolic);
// What one --feed gives the model.
Result<NamedData> readFeedOption(const Options& options, const Model& model, const std::string& text);

}  // namespace onnxscope

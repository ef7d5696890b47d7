#pragma once

#include "app/cli/options.h"
#include "core/feeds/samples.h"

namespace onnxscope {

// From --text, --feed, --dim, --shape, --image, --generate, --cast and --seed.
Result<FeedPlan> feedPlanOf(const Options& options, const Model& model, const Shapes& symbolic);
// From --samples; empty without it. What --feed gives, or --generate makes, fills the inputs that a sample lacks.
Result<Samples> samplesOf(const Options& options, const ModelPtr& model, const ShapesPtr& symbolic);
// What one --feed gives the model.
Result<NamedData> readFeedOption(const Options& options, const Model& model, const std::string& text);

}  // namespace onnxscope

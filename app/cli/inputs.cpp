#include "app/cli/inputs.h"

#include <filesystem>

#include "app/cli/feed_options.h"
#include "app/cli/terminal.h"
#include "core/base/guarded.h"
#include "core/base/text.h"
#include "core/model/load.h"
#include "core/model/model.h"
#include "providers/worker/worker.h"

namespace onnxscope {
namespace {

// Only a repaired model may take the place of what it was made from.
void refuseToOverwriteInputs(const Options& options, const FeedPlan& plan) {
  std::vector<std::string> read;
  if (options.command != "fix") read.push_back(options.model);
  for (const auto& [input, path] : plan.origins) read.push_back(path);
  for (const std::string& path : read) {
    std::error_code absent;
    if (std::filesystem::equivalent(path, options.output, absent)) {
      refuse("{} is an input of this command, so it is not overwritten: choose another name", options.output);
    }
  }
}

}  // namespace

ModelPtr openModel(const std::string& path, const Options& options) {
  return orThrow(loadModel(path, {.followLinks = options.followLinks}, terminal::progress()));
}

void logGenerated(const Feeds& feeds, uint64_t seed) {
  std::vector<std::string> generated;
  for (const std::string& name : feeds.generated) generated.push_back(name + ' ' + datumText(feeds.data.at(name)));
  if (!generated.empty()) terminal::log(fmt::format("Generated from seed {}: {}", seed, listed(generated)));
}

Inputs::Inputs(const Options& options)
    : model(openModel(options.model, options)),
      symbolic(orThrow(inferShapes(*model, {}, terminal::progress()))),
      plan(orThrow(feedPlanOf(options, *model, *symbolic))) {
  refuseToOverwriteInputs(options, plan);
}

InferenceOptions Inputs::givenSizes() const {
  if (plan.saysNothingOfSizes()) return {};
  const FeedShapes planned = planShapes(*model, *symbolic, plan);
  InferenceOptions options{.sizes = planned.sizes};
  std::erase_if(options.sizes, [&](const auto& entry) { return planned.chosen.contains(entry.first); });
  for (const auto& [input, dims] : planned.inputs) {
    const std::string& name = model->value(input).name;
    if (const auto given = plan.given.find(name); given != plan.given.end() && given->second.isTensor()) {
      options.inputs[input] = {dims, given->second.tensor};
    } else if (plan.shapes.contains(name)) {
      options.inputs[input] = {dims};
    }
  }
  return options;
}

ShapesPtr Inputs::concreteShapes() const {
  return plan.saysNothingOfSizes() ? nullptr : orThrow(inferShapes(*model, givenSizes(), terminal::progress()));
}

Feeds Inputs::feeds() const {
  Feeds feeds = orThrow(makeFeeds(*model, *symbolic, plan));
  logGenerated(feeds, plan.seed);
  return feeds;
}

AnalysisPtr analysisOf(const Options& options, Worker& worker) {
  Inputs inputs(options);
  const ProviderInfo provider = orThrow(worker.describe(options.provider()));
  if (!provider.unavailable.empty()) refuse("{} is not available: {}", options.provider().spec(), provider.unavailable);
  const AnalysisPtr analysis =
      orThrow(analyse(inputs.model, std::move(inputs.plan), provider.traits, inputs.symbolic, terminal::progress()));
  return options.error.empty() ? analysis : orThrow(explainPastedError(*analysis, options.error));
}

}  // namespace onnxscope

#include "app/cli/inputs.h"

#include <filesystem>

#include "app/cli/feed_options.h"
#include "app/cli/terminal.h"
#include "app/services/explain_message.h"
#include "app/services/node_loading.h"
#include "core/base/guarded.h"
#include "core/base/text.h"
#include "core/model/library/calls.h"
#include "core/model/load.h"
#include "core/model/model.h"
#include "core/passes/axes.h"
#include "providers/worker/worker.h"

namespace onnxscope {
namespace {

void protectFilesThatAreRead(const Options& options, const Model& model, const std::string& path) {
  if (options.output.empty() && options.report.empty() && options.savedFeeds.empty()) return;
  ProtectedFiles files = filesNamedBy(options);
  files.addDataOf(model);
  if (!options.output.empty()) orThrow(files.checkMayWrite(options.output));
  // Neither need exist yet.
  const auto resolved = [](const std::string& file) {
    return std::filesystem::weakly_canonical(std::filesystem::absolute(file));
  };
  if (!options.report.empty() && !options.output.empty() && resolved(options.report) == resolved(options.output))
    refuse("--report needs a file of its own");
  files.add(path, "the model");
  for (const std::string& other : {options.report, options.savedFeeds})
    if (!other.empty()) orThrow(files.checkMayWrite(other));
}

}  // namespace

ProtectedFiles filesNamedBy(const Options& options) {
  ProtectedFiles files;
  // Only a model that was made to take its place may replace it.
  const bool mayReplaceModel = options.command == "fix" || options.command == "edit" || options.command == "simplify";
  if (!mayReplaceModel) files.add(options.model, "the model");
  files.add(options.against, "the other model");
  files.add(options.encoder, "the encoder");
  files.add(options.labels, "the labels");
  files.add(options.expected, "the expected outputs");
  for (const std::string& samples : options.samples) {
    const std::vector<std::string> inFolder = samplesIn(samples);
    for (const std::string& sample : inFolder.empty() ? std::vector{samples} : inFolder) files.add(sample, "a sample");
  }
  for (const auto* arguments : {&options.feeds, &options.frozenInputs}) {
    for (const std::string& feed : *arguments) {
      files.add(feed, "a feed");
      // In INPUT=FILE, both may hold "=".
      for (size_t equals = feed.find('='); equals != feed.npos; equals = feed.find('=', equals + 1))
        files.add(feed.substr(equals + 1), "a feed");
    }
  }
  for (const ProviderConfig& provider : options.providers) {
    files.add(provider.runtimeLibrary, "the runtime");
    files.add(provider.providerLibrary, "the plugin execution provider");
    files.add(provider.customOpLibrary, "the library of custom operators");
  }
  return files;
}

ModelPtr openModel(const std::string& path, const Options& options) {
  const ModelPtr model = orThrow(loadModel(path, {.followLinks = options.followLinks}, terminal::progress()));
  protectFilesThatAreRead(options, *model, path);
  return model;
}

Edit parseDimOption(std::string_view text) {
  const size_t equals = text.rfind('=');
  if (equals == std::string_view::npos || equals == 0) refuse("--dim {}: expected NAME=SIZE", text);
  const auto to = parseAxis(text.substr(equals + 1));
  if (!to) refuse("--dim {}: {}", text, to.error().message);
  return changeSymbol(std::string(text.substr(0, equals)), *to);
}

void logGenerated(const Feeds& feeds, uint64_t seed) {
  std::vector<std::string> generated;
  for (const std::string& name : feeds.generated) generated.push_back(name + ' ' + datumText(feeds.data.at(name)));
  if (!generated.empty()) terminal::log(fmt::format("Generated from seed {}: {}", seed, listed(generated)));
}

Inputs::Inputs(const Options& options)
    : model(openModel(options.model, options)),
      symbolic(orThrow(inferShapes(*model, {}, terminal::progress()))),
      plan(orThrow(feedPlanOf(options, *model, *symbolic))) {}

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
  orThrow(checkCallLimits(*inputs.model));
  const ProviderInfo provider = orThrow(worker.describe(options.provider()));
  if (!provider.unavailable.empty()) refuse("{} is not available: {}", options.provider().spec(), provider.unavailable);
  const AnalysisPtr analysis = orThrow(analyse(inputs.model, std::move(inputs.plan), provider.traits, inputs.symbolic,
                                               terminal::progress(), nodeLoaderFor(worker, options.provider())));
  if (options.error.empty()) return analysis;
  return orThrow(explainMessage(worker, analysis, options.provider(), options.error, terminal::progress()));
}

}  // namespace onnxscope

#include "app/cli/commands/commands.h"
#include "app/cli/feed_options.h"
#include "app/cli/inputs.h"
#include "app/cli/reports/comparison.h"
#include "app/cli/reports/json.h"
#include "app/cli/terminal.h"
#include "app/services/reports/comparison_json.h"
#include "core/model/save.h"
#include "providers/api/capabilities.h"

namespace onnxscope {
namespace {

using terminal::print;
using terminal::Style;
using terminal::styled;

// Takes the --feed arguments that only the other model can read out of `options`, and returns all that it can read.
NamedData takeFeedsOfOther(Options& options, const Model& model, const Model& other) {
  NamedData feeds;
  std::erase_if(options.feeds, [&](const std::string& argument) {
    Result<NamedData> read = readFeedOption(options, other, argument);
    if (!read) return false;
    for (auto& [name, datum] : *read) feeds[name] = std::move(datum);
    return !readFeedOption(options, model, argument);
  });
  return feeds;
}

CompareRequest compareRequest(Options options) {
  const std::vector<ProviderConfig>& configs = options.providers;
  CompareRequest request{.model = openModel(options.model, options),
                         .config = configs.back(),
                         .referenceConfig = configs.front(),
                         .savedOutputs = options.expected,
                         .tolerance = options.tolerance,
                         .isBrowsed = false};
  const bool generates = options.feeds.empty() || options.generate;
  if (!options.against.empty()) {
    // The first of two providers goes with the first of two models.
    std::swap(request.config, request.referenceConfig);
    request.referenceModel = openModel(options.against, options);
    request.referenceFeeds = takeFeedsOfOther(options, *request.model, *request.referenceModel);
  } else if (configs.size() == 1 && options.expected.empty()) {
    request.referenceConfig = {.provider = std::string(capabilitiesOf(configs.front()).secondOpinion),
                               .fallback = configs.front().fallback};
  }
  const ShapesPtr symbolic = orThrow(inferShapes(*request.model, {}, terminal::progress()));
  request.feeds = orThrow(feedPlanOf(options, *request.model, *symbolic));
  request.feeds.generateMissing = generates;
  request.samples = orThrow(samplesOf(options, request.model, symbolic));
  request.quality = {options.minCosine, options.minSnr};
  return request;
}

Verdict compare(const Options& options) {
  Worker worker;
  const CompareRequest request = compareRequest(options);
  const Comparison comparison = orThrow(compareRuns(worker, request, terminal::progress()));
  logGenerated(comparison.feeds, options.seed);
  const auto printText = [&] {
    printComparison(comparison);
    const bool canBlame =
        capabilitiesOf(request.config).hasOptimizer || capabilitiesOf(request.referenceConfig).hasOptimizer;
    if (comparison.onlyWhenWhole && canBlame)
      print(styled("To find the pass that does it, use --blame.", Style::Accent));
    if (comparison.culprits && comparison.first && !comparison.agrees())
      print(styled("To keep the worst of them in float, use fix --against.", Style::Accent));
  };
  reportResult(options, [&] { return comparisonJson(comparison); }, printText);
  return comparison.agrees() ? Verdict::Clean : Verdict::FoundError;
}

Verdict blame(const Options& options) {
  const Inputs inputs(options);
  const auto optimizes = [](const ProviderConfig& config) {
    return capabilitiesOf(config).hasOptimizer && config.optimization != Optimization::None;
  };
  const ProviderConfig& config = optimizes(options.providers.back()) ? options.providers.back() : options.provider();
  Worker worker;
  const Blame blame = orThrow(
      blameOptimizer(worker, {inputs.model, config, inputs.feeds().data, options.tolerance}, terminal::progress()));
  if (!options.output.empty()) {
    if (!blame.optimizedModel) refuse("ONNX Runtime gave no optimised graph to save. {}", blame.headline());
    orThrow(saveModel(*blame.optimizedModel, options.output, terminal::progress()));
  }
  const auto printText = [&] {
    printBlame(blame);
    if (!options.output.empty()) {
      print(styled("Wrote the optimised graph to " + options.output));
    } else if (blame.found() && blame.optimizedModel) {
      print(styled("--save-optimized OUT.onnx writes the optimised graph.", Style::Muted));
    }
  };
  reportResult(options, [&] { return blameJson(*inputs.model, blame); }, printText);
  return blame.outcome == Blame::Outcome::NoChange ? Verdict::Clean : Verdict::FoundError;
}

}  // namespace

Verdict compareCommand(const Options& options) {
  if (int{options.blame} + !options.against.empty() + !options.expected.empty() > 1)
    refuse("give only one of --against, --expected and --blame");
  if (!options.expected.empty() && options.providers.size() > 1) refuse("--expected is compared with one provider");
  if (!options.output.empty() && !options.blame) refuse("--save-optimized goes with --blame");
  if (options.blame && (!options.samples.empty() || options.minCosine || options.minSnr))
    refuse("--blame takes one feed, and no --samples, --min-cosine or --min-snr");
  if (!options.expected.empty() && (options.minCosine || options.minSnr))
    refuse("--expected is compared within --tolerance, not by --min-cosine or --min-snr");
  if (options.tolerance && !(*options.tolerance >= 0)) refuse("--tolerance must not be negative");
  return (options.blame ? blame : compare)(options);
}

}  // namespace onnxscope

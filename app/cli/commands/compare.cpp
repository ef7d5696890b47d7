#include "app/cli/commands/commands.h"
#include "app/cli/inputs.h"
#include "app/cli/reports/comparison.h"
#include "app/cli/terminal.h"
#include "core/model/save.h"

namespace onnxscope {
namespace {

using terminal::print;
using terminal::Style;
using terminal::styled;

CompareRequest compareRequest(const Options& options, const ModelPtr& model, const Feeds& feeds) {
  const std::vector<ProviderConfig>& configs = options.providers;
  CompareRequest request{.model = model,
                         .config = configs.back(),
                         .feeds = feeds.data,
                         .referenceConfig = configs.front(),
                         .savedOutputs = options.expected,
                         .tolerance = options.tolerance};
  if (!options.against.empty()) {
    // The first of two providers goes with the first of two models.
    std::swap(request.config, request.referenceConfig);
    request.referenceModel = openModel(options.against, options);
  } else if (configs.size() == 1 && options.expected.empty()) {
    request.referenceConfig = {.provider = configs.front().provider == "eigen" ? "onnxruntime" : "eigen",
                               .fallback = configs.front().fallback};
  }
  return request;
}

Verdict compare(const Options& options, const Inputs& inputs) {
  Worker worker;
  const Feeds feeds = inputs.feeds();
  const CompareRequest request = compareRequest(options, inputs.model, feeds);
  const Comparison comparison = orThrow(compareRuns(worker, request, terminal::progress()));
  if (options.json) {
    Json json = comparisonJson(comparison);
    json["generated"] = feeds.generated;
    printJson(json);
  } else {
    printComparison(comparison);
    const bool usesOnnxRuntime =
        request.config.provider == "onnxruntime" || request.referenceConfig.provider == "onnxruntime";
    if (comparison.onlyWhenWhole && usesOnnxRuntime)
      print(styled("To find the pass that does it, use --blame.", Style::Accent));
  }
  return comparison.agrees() ? Verdict::Clean : Verdict::FoundError;
}

Verdict blame(const Options& options, const Inputs& inputs) {
  const auto optimizes = [](const ProviderConfig& config) {
    return config.provider == "onnxruntime" && config.optimization != Optimization::None;
  };
  const ProviderConfig& config = optimizes(options.providers.back()) ? options.providers.back() : options.provider();
  Worker worker;
  const Blame blame = orThrow(
      blameOptimizer(worker, {inputs.model, config, inputs.feeds().data, options.tolerance}, terminal::progress()));
  if (!options.output.empty()) {
    if (!blame.optimizedModel) refuse("ONNX Runtime gave no optimised graph to save. {}", blame.headline());
    orThrow(saveModel(*blame.optimizedModel, options.output, terminal::progress()));
  }
  if (options.json) {
    printJson(blameJson(*inputs.model, blame));
  } else {
    printBlame(blame);
    if (!options.output.empty()) {
      print(styled("Wrote the optimised graph to " + options.output));
    } else if (blame.found() && blame.optimizedModel) {
      print(styled("--save-optimized OUT.onnx writes the optimised graph.", Style::Muted));
    }
  }
  return blame.outcome == Blame::Outcome::NoChange ? Verdict::Clean : Verdict::FoundError;
}

}  // namespace

Verdict compareCommand(const Options& options) {
  if (int{options.blame} + !options.against.empty() + !options.expected.empty() > 1)
    refuse("give only one of --against, --expected and --blame");
  if (!options.expected.empty() && options.providers.size() > 1) refuse("--expected is compared with one provider");
  if (!options.output.empty() && !options.blame) refuse("--save-optimized goes with --blame");
  if (options.tolerance && !(*options.tolerance >= 0)) refuse("--tolerance must not be negative");
  return (options.blame ? blame : compare)(options, Inputs(options));
}

}  // namespace onnxscope

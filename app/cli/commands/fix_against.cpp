#include "app/cli/commands/commands.h"
#include "app/cli/feed_options.h"
#include "app/cli/inputs.h"
#include "app/cli/reports/accuracy.h"
#include "app/cli/reports/json.h"
#include "app/cli/terminal.h"
#include "app/services/reports/accuracy_json.h"
#include "core/base/text.h"
#include "core/model/model.h"
#include "core/model/save.h"
#include "core/model/weight_data.h"

namespace onnxscope {
namespace {

RestoreRequest restoreRequest(const Options& options) {
  const Inputs inputs(options);
  RestoreRequest request{.converted = inputs.model,
                         .original = openModel(options.against, options),
                         .samples = orThrow(samplesOf(options, inputs.model, inputs.symbolic)),
                         .config = options.provider()};
  if (request.samples.empty())
    request.samples = Samples::ofPlan(inputs.model, inputs.symbolic, inputs.plan, generatedSamples);
  if (options.minCosine || options.minSnr) request.quality = {options.minCosine, options.minSnr};
  return request;
}

std::string restoreConclusion(const Options& options, const RestoreRequest& request, const Restoration& restoration) {
  return restoration.isReached ? fmt::format("Wrote {}, which reaches {}.", options.output, request.quality.text())
                               : fmt::format("Wrote nothing: it does not reach {}.", request.quality.text());
}

void printRestoration(const RestoreRequest& request, const Restoration& restoration) {
  using terminal::print;
  using terminal::styled;
  print(styled(restoration.summary(), restoration.isReached ? terminal::Style::Success : terminal::Style::Failure));
  printCulprits(*request.converted, restoration.taken);
  print(styled(fmt::format("Against {}, on {}{}", request.original->path(),
                           counted(static_cast<int64_t>(request.samples.size()), "sample"),
                           restoration.isInTrueHalf ? ", in true float16" : ""),
               terminal::Style::Bold));
  const auto row = [&](std::string_view title, const ModelAccuracy& accuracy, const Model& model) {
    print(fmt::format("  {:<7} {}; {} of weights", title, accuracy.text(), byteSizeText(weightBytes(model))));
  };
  row("before", restoration.before, *request.converted);
  if (!restoration.taken.empty()) row("after", restoration.after, *restoration.model);
  for (const std::string& note : restoration.notes) print(styled(note));
}

}  // namespace

Verdict fixAgainstCommand(const Options& options) {
  if (options.guess || !options.expected.empty() || !options.error.empty())
    refuse("--against restores accuracy, and does not go with --guess, --expected or --error");
  Worker worker;
  const RestoreRequest request = restoreRequest(options);
  const Restoration restoration = orThrow(restoreAccuracy(worker, request, terminal::progress()));
  if (restoration.isReached) orThrow(saveModel(*restoration.model, options.output, terminal::progress()));
  const std::string conclusion = restoreConclusion(options, request, restoration);
  const auto toJson = [&] {
    const std::string summary = restoration.summary() + ' ' + conclusion;
    return withWritingOutcome(restorationJson(request, restoration), options, summary, restoration.isReached);
  };
  reportResult(options, toJson, [&] {
    printRestoration(request, restoration);
    terminal::print(terminal::styled(conclusion));
  });
  return restoration.isReached ? Verdict::Clean : Verdict::FoundError;
}

}  // namespace onnxscope

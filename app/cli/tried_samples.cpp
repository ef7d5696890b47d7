#include "app/cli/tried_samples.h"

#include "app/cli/feed_options.h"
#include "app/cli/inputs.h"
#include "app/cli/terminal.h"
#include "core/base/guarded.h"
#include "core/diagnose/wording.h"

namespace onnxscope {

TriedSamples::TriedSamples(Options given, Worker& worker) : options(std::move(given)) {
  if (options.samples.empty()) return;
  const Inputs inputs(options);
  samples = orThrow(samplesOf(options, inputs.model, inputs.symbolic));
  result = orThrow(runSamples(worker, inputs.model, samples, options.provider(), terminal::progress()));
  // A file that cannot be read leaves nothing to diagnose.
  std::optional<size_t> best;
  for (size_t index = 0; index < result.runs.size(); ++index) {
    const bool ran = result.runs[index].outcome == SampleRun::Outcome::Ran;
    if (ran && !best) best = index;
    if (ran || !samples.readUnchecked(*inputs.model, index)) continue;
    best = index;
    break;
  }
  chosen = best.value_or(0);
  options.feeds.push_back(samples.path(chosen));
}

void TriedSamples::print() const {
  using terminal::Style;
  if (samples.empty()) return;
  std::vector<std::string> problems;
  for (const SampleRun& run : result.runs) {
    if (!run.problem.empty()) problems.push_back(run.problem);
  }
  terminal::print(terminal::styled(result.summary(), hasProblem() ? Style::Failure : Style::Bold));
  for (const std::string& problem : shortened(std::move(problems), 8))
    terminal::print("  " + terminal::styled(problem));
  terminal::print(terminal::styled(fmt::format("On {}:", samples.name(chosen)), Style::Bold));
}

Json TriedSamples::addedTo(Json json) const {
  if (samples.empty()) return json;
  json["sample"] = samples.name(chosen);
  Json& list = json["samples"] = Json::array();
  for (size_t index = 0; index < result.runs.size(); ++index)
    list.push_back({{"name", samples.name(index)}, {"problem", textOrNull(result.runs[index].problem)}});
  return json;
}

}  // namespace onnxscope

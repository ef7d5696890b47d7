#include "app/services/decode/timeline.h"

#include <algorithm>

#include "app/services/media/text.h"
#include "core/base/text.h"
#include "core/diagnose/wording.h"

namespace onnxscope {
namespace {

std::string chanceInPercent(float probability) {
  if (probability < 0.001) return "<0.1%";
  return fmt::format("{:.{}f}%", probability * 100, probability < 0.1 ? 1 : 0);
}

}  // namespace

std::vector<std::vector<int64_t>> Timeline::newTokens() const {
  std::vector<std::vector<int64_t>> tokens(prompts.size());
  for (const TimelineStep& step : steps) {
    if (step.isOfPrompt || !loop.choosesTokens()) continue;
    tokens.resize(std::max(tokens.size(), step.ran.rows.size()));
    for (size_t row = 0; row < step.ran.rows.size(); ++row) {
      const bool hasEnded = !tokens[row].empty() && std::ranges::count(endTokens, tokens[row].back()) > 0;
      if (!hasEnded) tokens[row].push_back(step.ran.rows[row].token);
    }
  }
  return tokens;
}

const TimelineStep* Timeline::find(int64_t number) const {
  const auto found = std::ranges::lower_bound(steps, number, {}, &TimelineStep::number);
  return found != steps.end() && found->number == number ? &*found : nullptr;
}

bool Timeline::hasError() const {
  return std::ranges::any_of(findings,
                             [](const StepFinding& found) { return found.diagnostic.severity == Severity::Error; });
}

double Timeline::secondsPerStep() const {
  double seconds = 0;
  int64_t count = 0;
  for (const TimelineStep& step : steps) {
    if (step.hasFailed || (step.number == 1 && steps.size() > 1)) continue;
    seconds += step.ran.seconds;
    ++count;
  }
  return count > 0 ? seconds / static_cast<double>(count) : 0;
}

std::string Timeline::tokenText(int64_t token) const {
  const auto piece = pieces.find(token);
  return piece == pieces.end() || piece->second.empty() ? std::to_string(token) : quotedPiece(piece->second);
}

std::string Timeline::sizesText(const TimelineStep& step) const {
  std::vector<std::string> parts;
  if (!input.empty()) parts.push_back(input + ' ' + compactDimsText(step.ran.inputDims));
  if (loop.has(decoding::Role::Cache))
    parts.push_back((loop.choosesTokens() ? "cache " : "state ") + compactDimsText(step.ran.cacheDims));
  return joined(parts);
}

std::string Timeline::othersText(const LoopRow& row) const {
  std::vector<std::string> parts;
  for (const Ranked& other : row.likeliest) {
    if (other.index != row.token) parts.push_back(tokenText(other.index) + ' ' + chanceInPercent(other.probability));
  }
  return joined(parts);
}

std::string Timeline::resultText(const LoopRow& row) const {
  if (loop.choosesTokens()) return tokenText(row.token);
  if (row.sample.empty()) return {};
  const auto [lowest, highest] = std::ranges::minmax(row.sample);
  if (row.sample.size() == 1) return fmt::format("{:.4g}", lowest);
  return fmt::format("about {:.3g} to {:.3g}", lowest, highest);
}

std::string Timeline::chanceText(const LoopRow& row) {
  const auto chosen = std::ranges::find(row.likeliest, row.token, &Ranked::index);
  return chosen == row.likeliest.end() ? "" : chanceInPercent(chosen->probability);
}

std::string Timeline::forecastText() const {
  if (!forecast) return {};
  return fmt::format("Step {} {} fail{}: {}", forecast->step, forecast->step <= plannedSteps ? "will" : "would",
                     forecast->node ? " at " + nodeText(*model, forecast->node) : "", forecast->reason);
}

std::string Timeline::summary() const {
  const int64_t count = std::ssize(steps);
  const double milliseconds = secondsPerStep() * 1000;
  const std::string pace = fmt::format(", at {:.{}f} ms a step", milliseconds, milliseconds < 1 ? 2 : 1);
  const auto failed = std::ranges::find(steps, true, &TimelineStep::hasFailed);
  switch (ending) {
    case Ending::NotYet: return fmt::format("Ran {} of {}", count, counted(plannedSteps, "step"));
    case Ending::AllSteps: return "Ran " + counted(count, "step") + pace;
    case Ending::EndToken: return "Reached the end token in " + counted(count, "step") + pace;
    case Ending::Failure: break;
  }
  return failed == steps.end() ? "Failed before the first step" : fmt::format("Failed at step {}", failed->number);
}

}  // namespace onnxscope

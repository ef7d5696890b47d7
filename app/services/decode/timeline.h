#pragma once

#include <set>

#include "core/diagnose/diagnostic.h"
#include "providers/worker/loop_run.h"

namespace onnxscope {

struct TimelineStep {
  int64_t number = 0;  // From 1.
  LoopStep ran;        // Of a step that failed, only the sizes.
  bool hasFailed = false;
  bool isOfPrompt = false;  // Its token was given: the model takes the prompt one token at a time.
  // In a comparison: what the other side would have chosen, and how far its logits are off as a share of their range.
  decoding::StepTokens otherTokens;
  std::optional<double> otherGap;
};

struct StepFinding {
  int64_t step = 0;  // 0 for the encoder's run.
  ModelPtr model;    // Whose nodes and values it names.
  Diagnostic diagnostic;
};

// The first step whose sizes or positions the model cannot take.
struct Forecast {
  int64_t step = 0;
  NodeId node;
  std::string reason;
};

// A loop that was run, or a recording that was run again. It holds no tensors of most steps.
struct Timeline {
  enum class Ending { NotYet, AllSteps, EndToken, Failure };

  ModelPtr model;
  ProviderConfig config;
  decoding::Loop loop;
  std::string input;  // The input whose sizes the steps record, besides those of the first cache.
  ModelPtr encoder;
  NamedData encoderFeeds;
  double encoderSeconds = 0;

  int64_t plannedSteps = 0;
  std::optional<Forecast> forecast;
  std::vector<std::string> generated;  // Inputs that nobody fed, with their shapes.

  std::vector<TimelineStep> steps;
  Ending ending = Ending::NotYet;
  std::vector<StepFinding> findings;  // The one that explains a failure comes first.
  int64_t checkedSteps = 0;           // From the first on, they agree with one pass over the whole text.
  std::string otherName;              // Of the other side of a comparison.
  std::vector<std::string> notes;     // What was checked and what was not, in sentences.

  std::vector<std::vector<int64_t>> prompts;  // Of each row.
  std::vector<int64_t> endTokens;
  // These three are empty without a tokenizer.
  std::vector<std::string> promptTexts;
  std::vector<std::string> newTexts;
  std::map<int64_t, std::string> pieces;  // Of each token that the steps mention.

  // What feedsAtStep() starts from.
  std::map<int64_t, NamedData> keptFeeds;
  Tensor signal;
  std::map<int64_t, std::string> recordedFeeds;  // Files.

  // For each row, up to its end token.
  std::vector<std::vector<int64_t>> newTokens() const;
  const TimelineStep* find(int64_t number) const;
  bool hasError() const;
  // The mean of the steps after the first, which reads the prompt.
  double secondsPerStep() const;

  // "\" Paris\"", or "7042" without a tokenizer.
  std::string tokenText(int64_t token) const;
  // "input_ids 1×1, cache 1×3×5×64".
  std::string sizesText(const TimelineStep& step) const;
  // "\" the\" 12%, \" a\" 3%": the likeliest tokens besides the chosen one.
  std::string othersText(const LoopRow& row) const;
  // The token, or the first values of a stream's output.
  std::string resultText(const LoopRow& row) const;
  // Of the chosen token; empty if it is not among the likeliest.
  static std::string chanceText(const LoopRow& row);
  // Empty if no failure is foreseen.
  std::string forecastText() const;
  // "Ended at step 12 with the end token; 24.0 ms a step".
  std::string summary() const;
};

}  // namespace onnxscope

#include "app/services/decode.h"

#include <algorithm>

#include "app/services/decode/stages.h"
#include "app/services/media/text.h"
#include "core/base/guarded.h"
#include "core/base/text.h"
#include "core/diagnose/codes.h"
#include "core/diagnose/wording.h"
#include "core/feeds/adaptations.h"
#include "core/feeds/decoding/bindings.h"
#include "core/feeds/decoding/first_feeds.h"
#include "core/feeds/decoding/rows_first.h"
#include "core/feeds/feed_files.h"
#include "core/feeds/generation/operand_needs.h"
#include "core/feeds/input_type.h"
#include "core/feeds/side_files.h"
#include "core/shapes/infer.h"
#include "core/tensor/statistics.h"
#include "providers/api/tensor_parts.h"

namespace onnxscope {
namespace decoding {
namespace {

// Beyond this, every other one of the kept feeds is dropped.
constexpr int64_t mostKeptBytes = int64_t{256} << 20;

void keepFeeds(Timeline& timeline, int64_t step, const NamedData& feeds) {
  std::map<int64_t, NamedData>& kept = timeline.keptFeeds;
  kept[step] = feeds;
  const auto bytes = [&kept] {
    int64_t sum = 0;
    for (auto each = std::next(kept.begin()); each != kept.end(); ++each) {
      for (const auto& [name, datum] : each->second) sum += byteSize(datum);
    }
    return sum;
  };
  constexpr size_t mostKept = 64;
  while (kept.size() > mostKept || bytes() > mostKeptBytes) {
    size_t position = 0;
    std::erase_if(kept, [&position](const auto&) { return position++ % 2 == 1; });
  }
}

// Takes a request from its inputs to the end of its loop.
class LoopRunner {
 public:
  LoopRunner(const DecodeRequest& request, const Progress& progress)
      : request_(request),
        model_(*request.model),
        progress_(progress),
        plan_(request.plan),
        generation_(orThrow(generationConfigOf(model_))),
        timeline_{.model = request.model, .config = request.config, .loop = request.loop, .encoder = request.encoder} {
    orThrow(checkCanStep(request.loop));
    timeline_.input = request.loop.inputWith(request.loop.has(Role::Tokens) ? Role::Tokens : Role::Stream);
    timeline_.plannedSteps = request.steps.value_or(DecodeRequest::usualSteps);
    if (timeline_.plannedSteps < 1 || timeline_.plannedSteps > DecodeRequest::mostSteps)
      refuse("A loop takes from 1 to {}", counted(DecodeRequest::mostSteps, "step"));
    if (request.stopsAtEnd) timeline_.endTokens = generation_.lastTokens;
    takeText();
  }

  // Makes the first step's feeds and the forecast. If the encoder has not run, its results are generated.
  Timeline plan() {
    if (timeline_.loop.has(Role::Stream)) cutSignal();
    if (timeline_.loop.has(Role::Tokens)) takePrompt();
    const Feeds first = orThrow(firstFeeds(model_, *request_.symbolic, timeline_.loop, plan_));
    for (const std::string& name : first.generated) {
      if (timeline_.loop.inputs.at(name).role != Role::Encoder) noteGenerated(name, first.data.at(name));
    }
    timeline_.keptFeeds[1] = first.data;
    rows_ = rowCount(timeline_.loop, first.data);
    if (timeline_.plannedSteps * rows_ > DecodeRequest::mostSteps)
      refuse("The steps of all rows together may be at most {}", counted(DecodeRequest::mostSteps, "step"));
    if (timeline_.loop.choosesTokens()) recordPrompts(first.data);
    progress_.report("Looking ahead");
    timeline_.forecast = forecastOf(model_, *request_.symbolic, timeline_.loop, first.data, timeline_.plannedSteps,
                                    {.isCancelled = progress_.isCancelled});
    return timeline_;
  }

  Timeline checkedPlan() {
    orThrow(checkAllAreFed(model_, timeline_.loop, plan_.given));
    return plan();
  }

  Timeline run(Worker& worker, const TimelineListener& listener) {
    orThrow(checkAllAreFed(model_, timeline_.loop, plan_.given));
    const ProviderInfo provider = orThrow(worker.describe(request_.config, progress_));
    if (!provider.unavailable.empty()) refuse("{} is not available: {}", request_.config.spec(), provider.unavailable);
    if (request_.encoder && !runEncoder(worker)) {
      timeline_.ending = Timeline::Ending::Failure;
      return timeline_;
    }
    plan();
    if (listener) listener(timeline_);
    takeSteps(worker, listener);
    if (request_.checksCache) checkCache(worker, timeline_, *request_.symbolic, progress_);
    if (request_.otherModel || request_.otherConfig) compareSides(worker, timeline_, request_, progress_);
    spellOut(timeline_, progress_);
    return timeline_;
  }

 private:
  void noteGenerated(const std::string& name, const Datum& datum) {
    timeline_.generated.push_back(name + " as " + datumText(datum));
  }

  void takeText() {
    prompt_ = request_.prompt;
    FeedPlan encoderPlan = request_.encoderPlan;
    const ShapesPtr encoderShapes = request_.encoder ? orThrow(inferShapes(*request_.encoder, {}, progress_)) : nullptr;
    if (!request_.text.empty()) {
      const ValueId input = textInputOf(model_, *request_.symbolic);
      if (encoderShapes && textInputOf(*request_.encoder, *encoderShapes)) {
        giveText(*request_.encoder, *encoderShapes, encoderPlan);
      } else if (input && model_.value(input).name != timeline_.loop.inputWith(Role::Tokens)) {
        giveText(model_, *request_.symbolic, plan_);
      } else if (prompt_.empty()) {
        prompt_ = orThrow(tokenize(model_, request_.text, progress_));
      } else {
        refuse("Give the start either as text or as token ids");
      }
    }
    if (!request_.encoder) return;
    encoderPlan.generateMissing = true;
    for (const Symbol& symbol : encoderShapes->symbols()) {
      if (hasWord(symbol.name, {"batch"})) encoderPlan.sizes.emplace(symbol.identifier, 1);
    }
    const Feeds feeds = orThrow(makeFeeds(*request_.encoder, *encoderShapes, encoderPlan));
    for (const std::string& name : feeds.generated) noteGenerated(name, feeds.data.at(name));
    timeline_.encoderFeeds = feeds.data;
    const Sizes sizes = planShapes(*request_.encoder, *encoderShapes, encoderPlan).sizes;
    for (const auto& [name, binding] : timeline_.loop.inputs) {
      if (binding.role != Role::Encoder) continue;
      if (const auto dims = dimsAt(*encoderShapes, request_.encoder->findValue(binding.source), sizes))
        plan_.shapes[name] = *dims;
    }
  }

  void giveText(const Model& model, const Shapes& symbolic, FeedPlan& plan) const {
    for (auto& [name, datum] : orThrow(textFeeds(model, symbolic, request_.text, progress_))) plan.given[name] = datum;
  }

  void takePrompt() {
    const Loop& loop = timeline_.loop;
    const bool isSized = plan_.given.contains(timeline_.input) || plan_.shapes.contains(timeline_.input);
    if (prompt_.empty() && (isSized || !generation_.firstToken)) return;
    if (prompt_.empty()) {
      prompt_ = {*generation_.firstToken};
      forced_ = generation_.forcedTokens;
    }
    if (takesSingleTokens(model_, loop)) {
      promptSteps_ = std::ssize(prompt_) - 1;
      for (int64_t step = 1; step <= promptSteps_; ++step) forced_[step] = prompt_[step];
      timeline_.plannedSteps += promptSteps_;
    }
    // Each row of what the encoder gave gets the prompt.
    const auto encoded = plan_.given.find(loop.inputWith(Role::Encoder));
    const bool hasRows = encoded != plan_.given.end() && encoded->second.tensor.rank() > 1;
    plan_ = orThrow(withPrompt(model_, loop, plan_, {prompt_.begin(), prompt_.end() - promptSteps_},
                               hasRows ? encoded->second.tensor.dims().front() : 1));
  }

  void recordPrompts(const NamedData& first) {
    const std::vector<int64_t> tokens =
        rowsFirst(first.at(timeline_.input).tensor, timeline_.loop.inputs.at(timeline_.input)).integers();
    if (tokens.empty()) refuse("{} is fed no tokens", timeline_.input);
    const int64_t length = std::ssize(tokens) / rows_;
    for (auto row = tokens.begin(); row != tokens.end(); row += length)
      timeline_.prompts.push_back(promptSteps_ > 0 ? prompt_ : std::vector(row, row + length));
  }

  // Leaves the first chunk in the plan, and all chunks, one after the other and padded with zeros, in the timeline.
  void cutSignal() {
    const std::string name = timeline_.loop.inputWith(Role::Stream);
    const ValueId input = findInput(model_, name);
    const Pattern pattern = patternOf(fedType(model_, input)).value_or(Pattern());
    int& axis = timeline_.loop.inputs.at(name).axis;
    const bool isFed = plan_.given.contains(name);
    if (isFed && axis == Binding::noAxis) {
      const Dims& dims = plan_.given.at(name).tensor.dims();
      const auto longer = std::ranges::mismatch(
          pattern, dims, [](int64_t wanted, int64_t size) { return wanted < 0 || wanted == size; });
      if (pattern.size() == dims.size() && longer.in1 != pattern.end())
        axis = static_cast<int>(longer.in1 - pattern.begin());
    }
    if (axis == Binding::noAxis) return;
    const int64_t overlap = request_.overlap;
    const bool isFixed = axis < std::ssize(pattern) && pattern[axis] != anySize;
    constexpr int64_t usualSamples = 512;  // 32 ms at 16 kHz.
    const int64_t usual = pattern.size() <= 2 ? usualSamples : 1;
    const int64_t chunk = request_.chunk.value_or(isFixed ? pattern[axis] - overlap : usual);
    if (chunk < 1 || overlap < 0 || std::max(chunk, overlap) > INT32_MAX)
      refuse("Chunks cannot be {} long and overlap by {}", chunk, overlap);
    if (!request_.chunk && !isFixed && overlap == 0) {
      timeline_.notes.push_back(
          fmt::format("The model does not say how to cut its signal, so chunks of {} with no overlap are a guess. With "
                      "others than it was trained on, its results mean little.",
                      chunk));
    }
    const Tensor signal = isFed ? plan_.given.at(name).tensor : generatedSignal(input, axis, chunk);
    if (axis >= signal.rank() || signal.count() == 0) return;

    const int64_t length = signal.dims()[axis];
    const int64_t chunks = (length + chunk - 1) / chunk;
    timeline_.plannedSteps = std::min(request_.steps.value_or(chunks), chunks);
    Dims dims = signal.dims();
    dims[axis] = timeline_.plannedSteps * (overlap + chunk);
    timeline_.signal = orThrow(Tensor::zeros(signal.type(), dims));
    for (int64_t index = 0; index < timeline_.plannedSteps; ++index) {
      const int64_t begin = std::max<int64_t>(index * chunk - overlap, 0);
      const int64_t end = std::min((index + 1) * chunk, length);
      placePart(orThrow(partOf(signal, axis, begin, end - begin)), timeline_.signal, axis,
                (index + 1) * overlap + begin);
    }
    plan_.given[name] = orThrow(partOf(timeline_.signal, axis, 0, overlap + chunk));
  }

  Tensor generatedSignal(ValueId input, int axis, int64_t chunk) {
    const std::string& name = model_.value(input).name;
    FeedPlan plan = plan_;
    plan.generateMissing = true;
    Dims& dims = plan.shapes[name] = patternOf(fedType(model_, input)).value_or(Pattern(2, anySize));
    std::ranges::replace(dims, anySize, 1);
    dims[axis] = chunk * timeline_.plannedSteps;
    const Datum signal = orThrow(makeFeeds(model_, *request_.symbolic, plan)).data.at(name);
    noteGenerated(name, signal);
    return signal.tensor;
  }

  bool runEncoder(Worker& worker) {
    if (!timeline_.loop.has(Role::Encoder)) {
      timeline_.findings.push_back({1, request_.model, unconnected()});
      return false;
    }
    progress_.report("Running the encoder");
    RunResult ran = orThrow(worker.run(request_.encoder, timeline_.encoderFeeds, request_.config, {},
                                       {.isCancelled = progress_.isCancelled}));
    const auto isFinite = [](const auto& output) { return allFinite(output.second.tensor); };
    if (ran.failure || !std::ranges::all_of(ran.outputs, isFinite))
      ran = diagnoseRun(worker, timeline_, 0, request_.encoder, timeline_.encoderFeeds, progress_);
    if (ran.failure) return false;
    timeline_.encoderSeconds = ran.runSeconds;
    ran.outputs.insert(timeline_.encoderFeeds.begin(), timeline_.encoderFeeds.end());
    for (const auto& [name, binding] : timeline_.loop.inputs) {
      if (binding.role != Role::Encoder) continue;
      const Datum& given = plan_.given[name] = ran.outputs.at(binding.source);
      const ValueId input = findInput(model_, name);
      if (const std::string misfit = given.isTensor() ? misfitText(model_, input, given.tensor) : ""; !misfit.empty()) {
        timeline_.findings.push_back({1,
                                      request_.model,
                                      {.code = codes::encoderMismatch,
                                       .message = "the encoder's result does not fit the decoder: " + misfit,
                                       .value = input,
                                       .causes = {encoderCause(input)},
                                       .advice = {sameExportAdvice}}});
        return false;
      }
    }
    return true;
  }

  Cause encoderCause(ValueId input) const {
    const std::string& name = model_.value(input).name;
    return valueCause(model_, input,
                      fmt::format("{} is declared {}, and the encoder's {} is {}", name,
                                  declaredTypeText(model_.value(input).declared), timeline_.loop.inputs.at(name).source,
                                  datumText(plan_.given.at(name))));
  }

  Diagnostic unconnected() const {
    std::vector<std::string> outputs;
    for (const ValueId output : request_.encoder->mainGraph().outputs)
      outputs.push_back(request_.encoder->value(output).name);
    return {.code = codes::encoderMismatch,
            .message = "no input of the decoder takes what the encoder gives",
            .details = {"the encoder gives " + listed(outputs), "the decoder takes " + inputNames(model_)},
            .advice = {"if this decoder is only for the steps after the first, open the merged decoder instead",
                       "otherwise bind one of its inputs to an output of the encoder"}};
  }

  // Where the declared shapes allow what the encoder gave, a mismatch shows only at the first node that reads it.
  void blameEncoder() {
    const auto failure = std::ranges::find(timeline_.findings, 1, &StepFinding::step);
    if (failure == timeline_.findings.end() || !failure->diagnostic.node) return;
    Diagnostic& found = failure->diagnostic;
    for (const ValueId operand : model_.node(found.node).inputs) {
      const std::vector<ValueId> feeds = operand ? feedsBehind(model_, operand) : std::vector<ValueId>();
      const auto binding =
          feeds.size() == 1 ? timeline_.loop.inputs.find(model_.value(feeds[0]).name) : timeline_.loop.inputs.end();
      if (binding == timeline_.loop.inputs.end() || binding->second.role != Role::Encoder) continue;
      found.causes.push_back(encoderCause(feeds[0]));
      found.advice.emplace_back(sameExportAdvice);
      return;
    }
  }

  void takeSteps(Worker& worker, const TimelineListener& listener) {
    LoopRun run = replayOf(timeline_, 1, timeline_.keptFeeds.at(1), timeline_.plannedSteps);
    run.endTokens = timeline_.endTokens;
    for (const auto& [step, token] : forced_) run.forced[step] = StepTokens(rows_, token);
    const auto took = [&](int64_t number, const LoopResult& stretch) {
      for (const LoopStep& step : stretch.steps) {
        timeline_.steps.push_back({.number = number, .ran = step, .isOfPrompt = number <= promptSteps_});
        ++number;
      }
      keepFeeds(timeline_, number, stretch.feeds);
      if (listener) listener(timeline_);
    };
    const LoopResult last = runStretches(worker, request_.model, request_.config, std::move(run), progress_, took);
    const bool hasEnded = !last.endedRows.empty() && std::ranges::count(last.endedRows, false) == 0;
    timeline_.ending = hasEnded ? Timeline::Ending::EndToken : Timeline::Ending::AllSteps;
    // The step that was foreseen to fail has run, so the forecast was wrong.
    if (timeline_.forecast && timeline_.forecast->step <= std::ssize(timeline_.steps)) timeline_.forecast.reset();
    if (!last.failure && !last.isNotFinite) return;
    addFailedStep(worker, timeline_, std::ssize(timeline_.steps) + 1, last, true, progress_);
    blameEncoder();
    adviseOnLength();
  }

  void adviseOnLength() {
    const int64_t step = timeline_.steps.back().number;
    if (step <= 2 || !timeline_.forecast || timeline_.forecast->step != step || timeline_.prompts.empty()) return;
    const Dims& cache = timeline_.steps.back().ran.cacheDims;
    const auto binding = timeline_.loop.inputs.find(timeline_.loop.inputWith(Role::Cache));
    const bool grows = binding != timeline_.loop.inputs.end() && binding->second.axis != Binding::noAxis &&
                       binding->second.axis < std::ssize(cache);
    const int64_t length =
        grows ? cache[binding->second.axis] : std::ssize(timeline_.prompts.front()) - promptSteps_ + step - 2;
    Diagnostic& found = std::ranges::find(timeline_.findings, step, &StepFinding::step)->diagnostic;
    // The usual advice is to feed other sizes, which does not help when the text has grown too long.
    found.advice = {
        fmt::format("the model has taken {}, and takes no more: stop before this step, or export it for longer texts",
                    counted(length, "token"))};
  }

  static constexpr const char* sameExportAdvice = "take the encoder and the decoder from one export of one model";

  const DecodeRequest& request_;
  const Model& model_;
  const Progress& progress_;
  FeedPlan plan_;
  GenerationConfig generation_;
  Timeline timeline_;
  std::vector<int64_t> prompt_;
  std::map<int64_t, int64_t> forced_;  // By step, for every row.
  int64_t promptSteps_ = 0;
  int64_t rows_ = 1;
};

}  // namespace
}  // namespace decoding

Result<Timeline> decodeLoop(Worker& worker, const DecodeRequest& request, const Progress& progress,
                            const TimelineListener& listener) {
  return guarded([&] { return decoding::LoopRunner(request, progress).run(worker, listener); });
}

Result<Timeline> planLoop(const DecodeRequest& request, const Progress& progress) {
  return guarded([&] { return decoding::LoopRunner(request, progress).checkedPlan(); });
}

Result<NamedData> feedsAtStep(Worker& worker, const Timeline& timeline, int64_t step, const Progress& progress) {
  if (const auto file = timeline.recordedFeeds.find(step); file != timeline.recordedFeeds.end())
    return readFeeds(*timeline.model, file->second);
  if (timeline.find(step) == nullptr || timeline.keptFeeds.empty()) return fail("The loop has no step {}", step);
  return guarded([&] {
    const auto& [kept, feeds] = *std::prev(timeline.keptFeeds.upper_bound(step));
    const LoopResult result = decoding::runStretches(worker, timeline.model, timeline.config,
                                                     decoding::replayOf(timeline, kept, feeds, step - 1), progress);
    if (result.failure || result.isNotFinite) refuse("A step before step {} failed when it was run again", step);
    return result.feeds;
  });
}

}  // namespace onnxscope

#include "app/services/decode.h"

#include "app/cli/commands/commands.h"
#include "app/cli/feed_options.h"
#include "app/cli/inputs.h"
#include "app/cli/reports/json.h"
#include "app/cli/reports/timeline.h"
#include "app/cli/terminal.h"
#include "app/services/media/text.h"
#include "app/services/recording.h"
#include "app/services/reports/timeline_json.h"
#include "core/feeds/decoding/bindings.h"
#include "core/feeds/input_type.h"
#include "core/model/library/calls.h"
#include "core/tensor/npy.h"

namespace onnxscope {
namespace {

decoding::Loop loopOf(const Options& options, const Model& model, const Shapes& symbolic, const Model* encoder) {
  decoding::Corrections corrections;
  for (const std::string& text : options.bindings) {
    // Names may hold "=" themselves.
    size_t equals = text.find('=');
    if (equals == std::string::npos) refuse("--bind {}: write INPUT=ROLE or OUTPUT=logits", text);
    for (size_t later = equals; later != std::string::npos; later = text.find('=', later + 1)) {
      if (model.findValue(text.substr(0, later))) equals = later;
    }
    corrections.emplace_back(text.substr(0, equals), text.substr(equals + 1));
  }
  return orThrow(decoding::findLoop(model, symbolic, encoder, corrections));
}

// A feed goes to the encoder if that can take it. The decoder gets the other arrays of the same file.
void feedEncoder(Options& options, DecodeRequest& request, NamedData& ofDecoder) {
  for (const std::string& argument : std::exchange(options.feeds, {})) {
    const Result<NamedData> encoded = readFeedOption(options, *request.encoder, argument);
    const bool hasNames = argument.ends_with(".npz") || argument.ends_with(".json");
    const bool isForDecoder = findInput(*request.model, argument.substr(0, argument.find('='))) || hasNames;
    const Result<NamedData> decoded = isForDecoder ? readFeedOption(options, *request.model, argument) : encoded;
    if (!encoded && !decoded) throw encoded.error();
    for (const auto& [name, datum] : encoded.value_or(NamedData())) request.encoderPlan.given[name] = datum;
    for (const auto& [name, datum] : decoded.value_or(NamedData())) {
      if (!encoded || !encoded->contains(name)) ofDecoder[name] = datum;
    }
  }
}

DecodeRequest decodeRequest(Options options) {
  DecodeRequest request{.model = openModel(options.model, options),
                        .config = options.provider(),
                        .encoderPlan = {.seed = options.seed},
                        .text = std::exchange(options.text, {}),
                        .prompt = orThrow(parseTokenIds(options.tokenIds)),
                        .steps = options.tokens,
                        .chunk = options.chunk,
                        .overlap = options.overlap,
                        .stopsAtEnd = !options.ignoreEnd,
                        .checksCache = !options.noCacheCheck,
                        .tolerance = options.tolerance};
  orThrow(checkCallLimits(*request.model));
  request.symbolic = orThrow(inferShapes(*request.model, {}, terminal::progress()));
  if (!options.against.empty()) request.otherModel = openModel(options.against, options);
  if (options.providers.size() > 1) request.otherConfig = options.providers.back();
  NamedData ofDecoder;
  if (!options.encoder.empty()) {
    request.encoder = openModel(options.encoder, options);
    feedEncoder(options, request, ofDecoder);
  }
  request.plan = orThrow(feedPlanOf(options, *request.model, *request.symbolic));
  request.plan.given.merge(ofDecoder);
  request.loop = loopOf(options, *request.model, *request.symbolic, request.encoder.get());
  if (!request.encoder && request.plan.given.empty() && decoding::needsEncoder(*request.model, *request.symbolic))
    terminal::log("This decoder reads an encoder's result. Name the encoder with --encoder.");
  return request;
}

Timeline timelineOfRecording(const Options& options, Worker& worker) {
  if (!options.feeds.empty() || !options.text.empty() || !options.tokenIds.empty() || !options.encoder.empty() ||
      !options.against.empty() || options.providers.size() > 1 || options.dryRun)
    refuse("a recording has its own feeds, and is run on one provider");
  Recording recording = orThrow(openRecording(options.model));
  ProtectedFiles files;
  files.add(recording.model, "the model");
  for (const auto& [call, file] : recording.feeds) files.add(file, "a recorded call");
  if (!options.output.empty()) orThrow(files.checkMayWrite(options.output));
  while (options.tokens && std::ssize(recording.feeds) > *options.tokens)
    recording.feeds.erase(std::prev(recording.feeds.end()));
  const ModelPtr model = openModel(recording.model, options);
  const decoding::Loop loop = loopOf(options, *model, *orThrow(inferShapes(*model, {}, terminal::progress())), nullptr);
  return orThrow(replayRecording(worker, recording, model, loop, options.provider(), terminal::progress()));
}

Timeline timelineOfLoop(const Options& options, Worker& worker) {
  const DecodeRequest request = decodeRequest(options);
  if (options.dryRun) {
    Timeline timeline = orThrow(planLoop(request, terminal::progress()));
    if (!options.json) printLoop(timeline, true);
    return timeline;
  }
  bool hasAnnounced = false;
  const auto announce = [&](const Timeline& timeline) {
    if (!hasAnnounced && !options.json) printLoop(timeline, false);
    hasAnnounced = true;
  };
  return orThrow(decodeLoop(worker, request, terminal::progress(), announce));
}

// By default, of the step that went wrong, or else of the last.
void saveStep(const Options& options, Worker& worker, const Timeline& timeline) {
  if (timeline.steps.empty()) return terminal::log(fmt::format("No step ran, so {} was not written", options.output));
  const int64_t usual = timeline.findings.empty() ? timeline.steps.back().number : timeline.findings.front().step;
  const int64_t step = options.savedStep.value_or(std::max<int64_t>(usual, 1));
  orThrow(writeNpz(options.output, orThrow(feedsAtStep(worker, timeline, step, terminal::progress()))));
  terminal::log(fmt::format("Wrote the feeds of step {} to {}", step, options.output));
}

}  // namespace

Verdict decodeCommand(const Options& options) {
  if (options.savedStep && options.output.empty()) refuse("--step goes with --save-feeds");
  if (options.tokens && *options.tokens < 1) refuse("--tokens must be 1 or more");
  if (options.tolerance && !(*options.tolerance >= 0)) refuse("--tolerance must not be negative");
  Worker worker;
  const Timeline timeline =
      isRecording(options.model) ? timelineOfRecording(options, worker) : timelineOfLoop(options, worker);
  if (!options.output.empty()) saveStep(options, worker, timeline);
  const auto printText = [&] {
    if (!options.dryRun) printTimeline(timeline);
  };
  reportResult(options, [&] { return timelineJson(timeline); }, printText);
  const bool willFail = options.dryRun && timeline.forecast && timeline.forecast->step <= timeline.plannedSteps;
  return timeline.hasError() || willFail ? Verdict::FoundError : Verdict::Clean;
}

}  // namespace onnxscope

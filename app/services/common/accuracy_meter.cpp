#include "app/services/common/accuracy_meter.h"

#include "core/feeds/adaptations.h"

namespace onnxscope {
namespace {

constexpr int64_t mostOutputBytesKept = 256 << 20;

}  // namespace

AccuracyMeter::AccuracyMeter(const Experiment& experiment, Samples samples, ModelPtr model, ConfiguredModel reference,
                             Ports ports, NamedData ownFeeds)
    : experiment_(experiment),
      samples_(std::move(samples)),
      model_(std::move(model)),
      reference_(std::move(reference)),
      ports_(std::move(ports)),
      ownFeeds_(std::move(ownFeeds)) {}

// A sample may name an input as either model does, and have the type and the layout that the other one declares.
NamedData AccuracyMeter::feedsOf(const Model& side, ValueId PortPair::* port, NamedData feeds, size_t sample) const {
  const NamedData read = orThrow(samples_.readUnchecked(*model_, sample));
  for (const PortPair& pair : ports_.inputs) {
    if (!(pair.*port)) continue;
    auto found = pair.ours ? read.find(model_->value(pair.ours).name) : read.end();
    if (found == read.end() && pair.theirs) found = read.find(reference_.model->value(pair.theirs).name);
    if (found == read.end()) continue;
    Datum& fed = feeds[side.value(pair.*port).name] = found->second;
    if (!fed.isTensor() || !pair.ours || !pair.theirs) continue;
    const bool fitsOne = misfitText(*model_, pair.ours, fed.tensor).empty() ||
                         misfitText(*reference_.model, pair.theirs, fed.tensor).empty();
    const std::vector<Adaptation> ways = adaptationsFor(side, pair.*port, fed.tensor);
    if (fitsOne && !ways.empty()) fed = ways.front().apply(fed.tensor).value_or(fed.tensor);
  }
  orThrow(samples_.checkFits(side, feeds, sample));
  return feeds;
}

NamedData AccuracyMeter::feeds(size_t sample) const { return feedsOf(*model_, &PortPair::ours, {}, sample); }

NamedData AccuracyMeter::referenceFeeds(size_t sample) const {
  return feedsOf(*reference_.model, &PortPair::theirs, ownFeeds_, sample);
}

RunResult AccuracyMeter::referenceRun(size_t sample) {
  if (const auto kept = kept_.find(sample); kept != kept_.end()) return kept->second;
  if (keptBytes_ > mostOutputBytesKept) {
    kept_.clear();
    keptBytes_ = 0;
  }
  RunResult run = experiment_.run(reference_.model, referenceFeeds(sample), reference_.config);
  RunResult& renamed = kept_[sample] = {.failure = run.failure};
  for (const auto& [ours, theirs] : ports_.outputs) {
    const auto found = ours && theirs ? run.outputs.find(reference_.model->value(theirs).name) : run.outputs.end();
    if (found == run.outputs.end()) continue;
    // A copy, since each output that the worker sent holds a mapping of its own.
    const Datum& output = found->second;
    renamed.outputs[model_->value(ours).name] = output.isTensor() ? output.tensor.clone() : output;
    keptBytes_ += byteSize(output);
  }
  return renamed;
}

Measurement AccuracyMeter::measure(const ConfiguredModel& measured, std::string_view stage, const Visit& visit) {
  Measurement result;
  const auto report = [&](size_t runs) {
    if (!stage.empty()) experiment_.report(stage, static_cast<double>(runs) / static_cast<double>(2 * samples_.size()));
  };
  for (size_t sample = 0, ahead = 0; sample < samples_.size(); ++sample) {
    // The reference runs ahead, since two versions of a large file do not stay loaded together.
    for (bool hasRoom = ahead == sample; hasRoom && ahead < samples_.size(); ++ahead) {
      report(sample + ahead);
      hasRoom = !referenceRun(ahead).failure && keptBytes_ <= mostOutputBytesKept;
    }
    report(sample + ahead);
    const RunResult expected = referenceRun(sample);
    const NamedData fed = feeds(sample);
    const RunResult actual = expected.failure ? expected : experiment_.run(measured.model, fed, measured.config);
    if (actual.failure) {
      result.failure = actual.failure;
      result.failedSample = sample;
      result.referenceFailed = expected.failure.has_value();
      break;
    }
    result.accuracy.add(fed, expected.outputs, actual.outputs);
    if (visit) visit(sample, expected.outputs, actual.outputs);
  }
  return result;
}

}  // namespace onnxscope

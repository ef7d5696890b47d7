#include <algorithm>
#include <cmath>

#include "app/services/common/measurable.h"
#include "app/services/compare/sides.h"
#include "app/services/culprits/study.h"

namespace onnxscope {
namespace {

// How far past the tolerance the worst output is. Above 1, the sides differ.
double excessOf(const Sides& sides, const NamedData& expected, const NamedData& actual) {
  double worst = 0;
  for (const auto& [name, datum] : expected) {
    if (!actual.contains(name)) continue;
    const Difference difference = sides.differenceAt(sides.model().findValue(name), {datum, actual.at(name)});
    if (!difference.mismatch.empty() || difference.isAllNan()) return INFINITY;
    const double ratio = difference.tolerance > 0 ? difference.worstRelative / difference.tolerance : 0;
    worst = std::max(worst, difference.agrees() ? std::min(ratio, 1.0) : std::max(ratio, 2.0));
  }
  return worst;
}

}  // namespace

CompareRequest withConvertedModelFirst(CompareRequest request) {
  if (!request.referenceModel || request.isEditOfReference) return request;
  if (culprits::narrowerTypes(*request.model, *request.referenceModel).any() ||
      !culprits::narrowerTypes(*request.referenceModel, *request.model).any())
    return request;
  std::swap(request.model, request.referenceModel);
  std::swap(request.config, request.referenceConfig);
  const NamedData given = request.feeds.given;
  request.feeds.given.merge(request.referenceFeeds);
  request.referenceFeeds = given;
  return request;
}

bool isConversion(const Sides& sides) {
  return sides.hasTwoModels() && culprits::narrowerTypes(sides.model(), sides.referenceModel()).any();
}

void feedFirstSample(Sides& sides) {
  CompareRequest& request = sides.request;
  if (request.samples.empty()) return;
  if (sides.isSaved()) refuse("saved outputs are those of one feed, so they cannot be compared over a set of samples");
  for (auto& [name, datum] : orThrow(request.samples.readUnchecked(sides.model(), 0))) {
    request.referenceFeeds[name] = datum;
    request.feeds.given[name] = std::move(datum);
  }
}

AccuracyMeter meterFor(const Sides& sides, const Experiment& experiment) {
  const CompareRequest& request = sides.request;
  const Samples samples = request.samples.empty() ? Samples::of({sides.feeds}) : request.samples;
  return {experiment,          samples, request.model, {request.referenceModel, request.referenceConfig}, sides.ports,
          sides.referenceFeeds};
}

void measureSamples(Sides& sides, AccuracyMeter& meter, Comparison& comparison) {
  const CompareRequest& request = sides.request;
  // Elsewhere the tolerance decides, and a NaN is a finding.
  const bool isJudgedByFigures =
      request.quality.cosine || request.quality.snrDb || (!request.samples.empty() && isConversion(sides));
  double worst = -1;
  const auto visit = [&](size_t sample, const NamedData& expected, const NamedData& actual) {
    if (isJudgedByFigures) refuseUnmeasurable(sides.model(), expected, meter.samples(), sample);
    const double excess = excessOf(sides, expected, actual);
    if (excess > 1) ++comparison.differingSamples;
    if (excess <= worst) return;
    worst = excess;
    comparison.sample = sample;
  };
  Measurement measurement = meter.measure({request.model, request.config}, "Running the samples", visit);
  comparison.samples = request.samples;
  if (measurement.failure) {
    comparison.sample = measurement.failedSample;
  } else if (!measurement.accuracy.empty()) {
    const bool allDiffer = comparison.differingSamples == static_cast<int64_t>(meter.samples().size());
    if (allDiffer) comparison.sample = measurement.accuracy.worstSample();
    comparison.accuracy = std::move(measurement.accuracy);
  }
  if (request.samples.empty()) return;
  comparison.feeds = {sides.feeds = meter.feeds(comparison.sample)};
  sides.referenceFeeds = meter.referenceFeeds(comparison.sample);
}

void findCulprits(const Sides& sides, const Experiment& experiment, AccuracyMeter& meter, Comparison& comparison) {
  const CompareRequest& request = sides.request;
  const auto study = guarded([&] {
    return culprits::studyRoundings(experiment, meter, {request.model, request.config}, request.referenceModel,
                                    *comparison.accuracy);
  });
  if (!study && study.error().cancelled) throw study.error();
  Culprits found = study ? study->culprits : Culprits{.original = {request.referenceModel}};
  if (!study)
    found.notes.push_back(fmt::format("The harm of each rounding could not be measured: {}.", study.error().message));
  if (!found.ranked.empty() && (comparison.runsDiffer() || found.inTrueHalf))
    comparison.first = found.ranked.front().node;
  comparison.culprits = std::make_shared<const Culprits>(std::move(found));
}

}  // namespace onnxscope

#include "app/services/restore_accuracy.h"

#include <algorithm>
#include <cmath>

#include "app/services/common/measurable.h"
#include "app/services/culprits/study.h"
#include "core/base/text.h"
#include "core/passes/precision/keep_in_float.h"
#include "providers/api/capabilities.h"
#include "providers/eigen/evaluator.h"

namespace onnxscope {
namespace {

// A fifth less noise.
Quality withMargin(Quality quality) {
  if (quality.cosine) quality.cosine = 1 - 0.8 * (1 - *quality.cosine);
  if (quality.snrDb) *quality.snrDb += 1;
  return quality;
}

class Restorer {
 public:
  Restorer(Worker& worker, const RestoreRequest& request, const Progress& progress)
      : request_(request),
        experiment_(worker, progress),
        types_(culprits::narrowerTypes(*request.converted, *request.original)),
        meter_(experiment_, request.samples, request.converted, {request.original, request.config},
               Ports(*request.converted, *request.original, {}, false)) {}

  Restoration run() {
    if (!types_.any())
      refuse("{} is not a float16 or quantised version of {}", request_.converted->path(), request_.original->path());
    const Candidate unchanged = measured({request_.converted}, "Measuring the accuracy");
    if (unchanged.accuracy.empty()) refuse("the two models have no numeric output in common");
    if (unchanged.reaches(request_.quality)) return outcome(unchanged, unchanged);

    study_ = culprits::studyRoundings(experiment_, meter_, {request_.converted, request_.config}, request_.original,
                                      unchanged.accuracy);
    order_ = study_.order;
    // One that did no harm on the few samples of the study may do some on the others.
    std::vector<bool> isListed(study_.roundings.all.size());
    for (const size_t index : order_) isListed[index] = true;
    for (size_t index = 0; index < isListed.size(); ++index) {
      if (!isListed[index]) order_.push_back(index);
    }
    Quality goal = withMargin(request_.quality);
    if (!fewestReaching(goal).reaches(goal)) goal = request_.quality;
    return outcome(unchanged, withoutNeedless(fewestReaching(goal), goal));
  }

 private:
  struct Candidate {
    ModelPtr model;
    std::vector<size_t> taken;
    ModelAccuracy accuracy;
    bool isInTrueHalf = false;
    std::string failure;

    bool reaches(const Quality& quality) const { return failure.empty() && quality.isReachedBy(accuracy); }
  };

  Candidate measured(Candidate candidate, const std::string& stage) {
    const auto check = [&](size_t sample, const NamedData& expected, const NamedData&) {
      refuseUnmeasurable(*request_.converted, expected, request_.samples, sample);
    };
    const Measurement onProvider = meter_.measure({candidate.model, request_.config}, stage, check);
    if (const auto& failed = onProvider.failure) {
      const std::string& sample = request_.samples.name(onProvider.failedSample);
      if (onProvider.referenceFailed) refuse("the original fails on {}: {}", sample, failed->message);
      candidate.failure = fmt::format("It fails on {}: {}", sample, failed->message);
    }
    candidate.accuracy = onProvider.accuracy;
    const bool isUnchanged = candidate.model == request_.converted;
    if (types_.halves && (isUnchanged || candidate.reaches(request_.quality))) measureInTrueHalf(candidate, stage);
    if (isUnchanged && candidate.accuracy.samples() == 0 && !candidate.failure.empty())
      refuse("the model cannot be measured. {}", candidate.failure);
    return candidate;
  }

  // A provider may compute in float32 what the model asks for in float16, and so hide an overflow.
  void measureInTrueHalf(Candidate& candidate, const std::string& stage) {
    const auto& all = allCapabilities();
    const auto exact = std::ranges::find_if(all, &Capabilities::borrowsOperators);
    if (exact->provider == request_.config.provider) return;
    const ProviderConfig config{.provider = std::string(exact->provider), .threads = request_.config.threads};
    const Measurement inHalf = meter_.measure({candidate.model, config}, stage);
    if (inHalf.failure || (candidate.failure.empty() && inHalf.accuracy.snrDb() >= candidate.accuracy.snrDb())) return;
    candidate.accuracy = inHalf.accuracy;
    candidate.isInTrueHalf = true;
  }

  Candidate without(std::vector<size_t> chosen) {
    const std::string stage = fmt::format("Trying {} in float", counted(std::ssize(chosen), "tensor"));
    experiment_.report(stage);
    const std::vector<size_t> taken = withCompanions(study_.roundings, std::move(chosen));
    const ModelPtr model = orThrow(
        withoutRoundings(study_.roundings, taken, study_.counterparts, eigen::evaluate, {}, experiment_.quiet()));
    return measured({model, taken}, stage);
  }

  const Candidate& withoutWorst(size_t count) {
    if (!tried_.contains(count))
      tried_[count] = without({order_.begin(), order_.begin() + static_cast<ptrdiff_t>(count)});
    return tried_.at(count);
  }

  // A few often suffice, so the first steps halve the ratio of the bounds and not their distance.
  Candidate fewestReaching(const Quality& goal) {
    size_t tooFew = 0;
    size_t enough = order_.size();
    while (enough > tooFew + 1) {
      const auto geometric = static_cast<size_t>(std::sqrt(static_cast<double>((tooFew + 1) * enough)));
      const size_t count = enough > 4 * (tooFew + 1) ? geometric : (tooFew + enough) / 2;
      if (withoutWorst(count).reaches(goal)) {
        enough = count;
      } else {
        tooFew = count;
      }
    }
    count_ = enough;
    return withoutWorst(enough);
  }

  // The last was needed. An earlier one may not be, since errors do not simply add up.
  Candidate withoutNeedless(Candidate best, const Quality& goal) {
    constexpr size_t mostTriedAgain = 8;
    if (count_ < 2 || count_ > mostTriedAgain || !best.reaches(goal)) return best;
    std::vector chosen(order_.begin(), order_.begin() + static_cast<ptrdiff_t>(count_));
    for (size_t position = count_ - 1; position-- > 0;) {
      std::vector fewer = chosen;
      fewer.erase(fewer.begin() + static_cast<ptrdiff_t>(position));
      Candidate candidate = without(fewer);
      if (!candidate.reaches(goal)) continue;
      chosen = std::move(fewer);
      best = std::move(candidate);
    }
    return best;
  }

  Restoration outcome(const Candidate& unchanged, const Candidate& best) const {
    Restoration result{.model = best.model,
                       .isReached = best.reaches(request_.quality),
                       .before = unchanged.accuracy,
                       .after = best.accuracy,
                       .isInTrueHalf = unchanged.isInTrueHalf || best.isInTrueHalf,
                       .roundings = study_.roundings.all.size()};
    std::map<size_t, const Culprit*> byPosition;
    for (const Culprit& culprit : study_.culprits.ranked) byPosition[culprit.position] = &culprit;
    for (const size_t index : best.taken) {
      const RoundedTensor& rounding = study_.roundings.all[index];
      const Culprit unmeasured{.key = rounding.key,
                               .node = rounding.node,
                               .tensor = request_.converted->value(rounding.key).name,
                               .isWeight = rounding.isWeight,
                               .type = rounding.type};
      result.taken.push_back(byPosition.contains(index) ? *byPosition.at(index) : unmeasured);
    }
    if (!best.failure.empty()) result.notes.push_back(best.failure);
    if (!result.isReached) std::ranges::copy(study_.culprits.notes, std::back_inserter(result.notes));
    if (request_.samples.areGenerated()) {
      result.notes.emplace_back("The inputs were generated, so these figures prove little. Give real samples.");
    } else if (request_.samples.size() == 1) {
      result.notes.emplace_back(
          "The figures are of one feed, and others may need more in float. Give several samples.");
    }
    return result;
  }

  const RestoreRequest& request_;
  Experiment experiment_;
  NarrowTypes types_;
  AccuracyMeter meter_;
  culprits::Study study_;
  std::vector<size_t> order_;
  std::map<size_t, Candidate> tried_;  // By how many of the worst were taken back.
  size_t count_ = 0;                   // Of the last search's result.
};

}  // namespace

std::string Restoration::summary() const {
  if (taken.empty()) return isReached ? "The model is accurate enough as it is." : "Nothing could be kept in float.";
  const std::string kept =
      fmt::format("{} of {}", taken.size(), counted(static_cast<int64_t>(roundings), "rounded tensor"));
  return isReached ? fmt::format("Kept {} in float.", kept) : fmt::format("Keeping {} in float is not enough.", kept);
}

Result<Restoration> restoreAccuracy(Worker& worker, const RestoreRequest& request, const Progress& progress) {
  return guarded([&] { return Restorer(worker, request, progress).run(); });
}

}  // namespace onnxscope

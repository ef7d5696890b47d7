#include "app/services/culprits/harm.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <future>
#include <set>
#include <thread>

namespace onnxscope::culprits {
namespace {

constexpr std::string_view screeningStage = "Measuring the harm of each rounding";

// Which group to halve next. It lies between the group's harm and that of each member, so that one harmful group is
// narrowed down to its culprit before the next is begun.
double promiseOf(const Trial& trial) {
  return trial.roundings.size() > 1 ? trial.harm() / std::sqrt(static_cast<double>(trial.roundings.size())) : 0;
}

}  // namespace

HarmMeter::HarmMeter(const Replay& replay, const Experiment& experiment, int threads)
    : replay_(replay),
      experiment_(experiment),
      threads_(threads > 0 ? threads : std::clamp(std::thread::hardware_concurrency(), 1U, 16U)) {}

void HarmMeter::measure(std::span<Trial> trials, const NamedData& feeds, std::string_view stage) const {
  std::atomic<size_t> next = 0;
  const auto work = [&](bool reports) {
    for (size_t index = next++; index < trials.size(); index = next++) {
      if (reports && !stage.empty())
        experiment_.report(stage, static_cast<double>(index) / static_cast<double>(trials.size()));
      Trial& trial = trials[index];
      trial.accuracy.add(feeds, replay_.outputs(), replay_.outputsWith(trial.roundings));
    }
  };
  std::vector<std::future<void>> helpers;
  while (helpers.size() + 1 < std::min(threads_, trials.size()))
    helpers.push_back(std::async(std::launch::async, work, false));
  work(true);
  for (std::future<void>& helper : helpers) helper.get();
}

std::vector<Trial> HarmMeter::screen(const std::vector<size_t>& roundings, const std::vector<size_t>& suspects,
                                     size_t runs, const NamedData& feeds) const {
  const std::set<size_t> alone(suspects.begin(),
                               suspects.begin() + static_cast<ptrdiff_t>(std::min(suspects.size(), runs / 3)));
  const size_t groupSize = roundings.size() <= runs ? 1 : 4 * roundings.size() / runs + 1;
  std::vector<Trial> trials;
  for (const size_t rounding : alone) trials.push_back({{rounding}});
  for (const size_t rounding : roundings) {
    if (alone.contains(rounding)) continue;
    if (trials.size() == alone.size() || trials.back().roundings.size() == groupSize) trials.emplace_back();
    trials.back().roundings.push_back(rounding);
  }
  measure(trials, feeds, screeningStage);

  for (size_t used = trials.size(); used + 2 <= runs && !trials.empty(); used += 2) {
    const auto worst = std::ranges::max_element(trials, {}, promiseOf);
    if (promiseOf(*worst) == 0) break;
    experiment_.report("Narrowing down the harmful groups", static_cast<double>(used) / static_cast<double>(runs));
    const std::vector<size_t>& group = worst->roundings;
    const auto middle = group.begin() + std::ssize(group) / 2;
    std::vector<Trial> halves{{{group.begin(), middle}}, {{middle, group.end()}}};
    measure(halves, feeds, {});
    *worst = std::move(halves[0]);
    trials.push_back(std::move(halves[1]));
  }
  return trials;
}

}  // namespace onnxscope::culprits

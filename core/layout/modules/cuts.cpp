#include "core/layout/modules/cuts.h"

#include <algorithm>
#include <cmath>

namespace onnxscope::layout {
namespace {

constexpr int comfortableStage = 14;
constexpr int largeChild = 12;
constexpr size_t fewestStages = 4;
constexpr int longStretch = 200;
// A cut with this much to be said for it is made even where the stage would fit.
constexpr double compelling = 1;

// A new resolution or rank begins a stage. A new number of channels is only a hint.
double changeBetween(const ValueShape& before, const ValueShape& after) {
  if (!before.shape || !after.shape) return 0;
  const size_t rank = before.shape->size();
  if (rank != after.shape->size()) return 0.7;
  int changed = 0;
  bool resizes = false;
  for (size_t axis = 0; axis < rank; ++axis) {
    if ((*before.shape)[axis].expr == (*after.shape)[axis].expr) continue;
    ++changed;
    resizes = resizes || (rank >= 4 && axis == 2);
  }
  return resizes ? 1.5 : changed > 0 ? 0.3 : 0;
}

struct Stage {
  Stretch stretch;
  int cut = 0;  // The best place to cut it again; 0 if there is none.
  int width = 0;
  double merit = 0;
  double score = -INFINITY;
};

Stage examined(const Sequence& sequence, const std::vector<const ValueShape*>& results, Stretch stretch) {
  const std::vector<int> widths = sequence.widths(stretch);
  Stage stage{stretch};
  // Lopsided cuts of a long stretch would nest the stages too deeply.
  const int margin = stretch.size() > longStretch ? stretch.size() / 4 : 1;
  int nextNarrow = stretch.end;
  for (int cut = stretch.end - margin; cut >= stretch.first + margin; --cut) {
    const int width = widths[cut - stretch.first];
    const Sequence::Item& before = sequence[cut - 1];
    const int smaller = std::min(cut - stretch.first, stretch.end - cut);
    double merit = 0;
    if (width == 1 && smaller > 1) merit += changeBetween(*results[cut - 1], *results[nextNarrow - 1]);
    if (std::max(before.units, sequence[cut].units) >= largeChild) merit += 1;
    if (width <= 1) nextNarrow = cut;
    const double balance = 2.0 * smaller / stretch.size();
    const double score = merit + balance - std::log2(std::max(width, 1)) * 2 + std::log2(stretch.size()) / 2;
    if (score > stage.score) stage = {stretch, cut, width, merit, score};
  }
  return stage;
}

}  // namespace

std::vector<Stretch> cutIntoStages(const Sequence& sequence, const std::vector<const ValueShape*>& results,
                                   size_t mostStages) {
  std::vector<Stage> stages{examined(sequence, results, {0, sequence.size()})};
  const auto urgency = [&](const Stage& stage) {
    const bool isLong = stage.stretch.size() > comfortableStage && (stage.width <= 1 || stages.size() < fewestStages);
    const bool isWanted = stages.size() == 1 || isLong || (stage.merit >= compelling && stage.width <= 1);
    return isWanted ? stage.score : -INFINITY;
  };
  while (stages.size() < mostStages) {
    const auto next = std::ranges::max_element(stages, {}, urgency);
    if (std::isinf(urgency(*next))) break;
    const Stage whole = *next;
    *next = examined(sequence, results, {whole.cut, whole.stretch.end});
    stages.insert(next, examined(sequence, results, {whole.stretch.first, whole.cut}));
  }
  std::vector<Stretch> stretches;
  for (const Stage& stage : stages) stretches.push_back(stage.stretch);
  return stretches;
}

}  // namespace onnxscope::layout

#include "core/layout/modules/repeats.h"

#include <algorithm>

#include "core/base/cancelling.h"

namespace onnxscope::layout {
namespace {

constexpr int longestPeriod = 160;
constexpr int fewestRepeatedUnits = 6;
constexpr int widestJoint = 2;

int wholeBlocks(const Repetition& run) { return run.stretch.size() / run.period; }

// The longest stretches in which each item equals the one a period later. They may end in part of a block.
std::vector<Repetition> periodicRuns(const std::vector<size_t>& signatures, const Progress& progress) {
  std::vector<Repetition> runs;
  const int count = static_cast<int>(signatures.size());
  for (int period = 1; period <= std::min(longestPeriod, count / 2); ++period) {
    throwIfCancelled(progress);
    // A run is at least one period of matches, so it holds one of these probes.
    for (int probe = 0; probe + period < count; probe += period) {
      if (signatures[probe] != signatures[probe + period]) continue;
      int first = probe;
      while (first > 0 && signatures[first - 1] == signatures[first - 1 + period]) --first;
      while (probe + period < count && signatures[probe] == signatures[probe + period]) ++probe;
      if (probe - first >= period) runs.push_back({{first, probe + period}, period});
    }
  }
  return runs;
}

// Drops the odd items at the ends so that the blocks meet at the narrowest place, and as late as they can.
std::optional<Repetition> aligned(const Sequence& sequence, const Repetition& run) {
  const std::vector<int> widths = sequence.widths(run.stretch);
  const int length = wholeBlocks(run) * run.period;
  int best = 0;
  for (int offset = 0; offset <= run.stretch.size() - length; ++offset) {
    if (widths[offset + run.period] <= widths[best + run.period]) best = offset;
  }
  for (int joint = best + run.period; joint < best + length; joint += run.period) {
    if (widths[joint] == 0 || widths[joint] > widestJoint) return std::nullopt;
  }
  return Repetition{{run.stretch.first + best, run.stretch.first + best + length}, run.period};
}

bool isWorthStacking(const Sequence& sequence, const std::vector<size_t>& signatures, const Repetition& run) {
  int units = 0;
  bool varies = false;
  for (int position = run.stretch.first; position < run.stretch.first + run.period; ++position) {
    units += sequence[position].units;
    varies = varies || signatures[position] != signatures[run.stretch.first];
  }
  return units > 1 && (varies || run.period == 1) && units * wholeBlocks(run) >= fewestRepeatedUnits;
}

}  // namespace

std::vector<Repetition> findRepetitions(const Sequence& sequence, const std::vector<size_t>& signatures,
                                        const Progress& progress) {
  std::vector<Repetition> runs = periodicRuns(signatures, progress);
  std::ranges::stable_sort(runs, std::greater(), [](const Repetition& run) { return wholeBlocks(run) * run.period; });
  std::vector<Repetition> found;
  std::vector<bool> isTaken(signatures.size());
  for (const Repetition& run : runs) {
    throwIfCancelled(progress);
    if (isTaken[run.stretch.first + run.period] || !isWorthStacking(sequence, signatures, run)) continue;
    const std::optional<Repetition> stack = aligned(sequence, run);
    if (!stack) continue;
    const auto first = isTaken.begin() + stack->stretch.first;
    const auto end = isTaken.begin() + stack->stretch.end;
    if (std::find(first, end, true) != end) continue;
    std::fill(first, end, true);
    found.push_back(*stack);
  }
  std::ranges::sort(found, {}, [](const Repetition& stack) { return stack.stretch.first; });
  return found;
}

}  // namespace onnxscope::layout

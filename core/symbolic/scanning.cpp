#include "core/symbolic/scanning.h"

#include <algorithm>

#include "core/symbolic/term.h"

namespace onnxscope {
namespace {

using namespace symbolic;

// How many sizes from this one on surely break the condition.
int64_t stretchBroken(const Condition& condition, const Sizes& sizes, int direction) {
  if (condition.evaluate(sizes) == Truth::Yes) return 0;
  const Condition::Term& term = *condition.term();
  if (term.kind == ConditionKind::False) return Interval::highest;
  if (term.kind == ConditionKind::Member) {
    const auto value = term.subject.evaluate(sizes);
    const bool movesWithSize = term.subject.asSymbol() || (direction > 0 && remainderSymbol(condition));
    if (!value || !movesWithSize) return 1;
    const IntervalSet ahead =
        term.members & (direction > 0 ? Interval{*value, Interval::highest} : Interval{0, *value});
    if (!ahead.isEmpty()) return direction > 0 ? ahead.hull().low - *value : *value - ahead.hull().high;
    return term.subject.asSymbol() ? Interval::highest : rangeOf(term.subject).high - *value + 1;
  }
  std::vector<int64_t> stretches;
  for (const Condition& part : term.parts) stretches.push_back(stretchBroken(part, sizes, direction));
  if (stretches.empty()) return 1;
  return *(term.kind == ConditionKind::And ? std::max_element(stretches.begin(), stretches.end())
                                           : std::min_element(stretches.begin(), stretches.end()));
}

}  // namespace

std::optional<int64_t> firstSize(const Condition& condition, const std::string& symbol, int64_t from, int64_t to,
                                 int64_t& effort) {
  const int direction = to >= from ? 1 : -1;
  Sizes sizes{{symbol, from}};
  for (int64_t& size = sizes.begin()->second; --effort >= 0;) {
    const int64_t stretch = stretchBroken(condition, sizes, direction);
    if (stretch == 0) return size;
    if (stretch > std::abs(to - size)) break;
    size += stretch * direction;
  }
  return std::nullopt;
}

}  // namespace onnxscope

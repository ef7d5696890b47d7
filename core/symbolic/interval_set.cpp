#include "core/symbolic/interval_set.h"

#include <algorithm>

namespace onnxscope::symbolic {
namespace {

using Wide = __int128;

// "No bound" stays so when it is multiplied by -1.
Wide widen(int64_t bound) { return bound == Interval::highest ? Wide{bound} + 1 : bound; }

int64_t narrow(Wide value) {
  return static_cast<int64_t>(std::clamp<Wide>(value, Interval::lowest, Interval::highest));
}

Wide floorQuotient(Wide a, Wide positive) { return a / positive - (a % positive < 0); }

// The bounds given, except on a side where `original` has none.
Interval bounded(Interval original, Wide low, Wide high) {
  return {original.low == Interval::lowest ? Interval::lowest : narrow(low),
          original.high == Interval::highest ? Interval::highest : narrow(high)};
}

}  // namespace

Interval operator+(Interval a, Interval b) {
  return bounded({std::min(a.low, b.low), std::max(a.high, b.high)}, Wide{a.low} + b.low, Wide{a.high} + b.high);
}

Interval operator*(Interval a, Interval b) {
  const auto [low, high] = std::minmax({widen(a.low) * widen(b.low), widen(a.low) * widen(b.high),
                                        widen(a.high) * widen(b.low), widen(a.high) * widen(b.high)});
  return {narrow(low), narrow(high)};
}

Interval dividedBy(Interval a, int64_t positive) {
  return bounded(a, floorQuotient(a.low, positive), floorQuotient(a.high, positive));
}

Interval intersection(Interval a, Interval b) { return {std::max(a.low, b.low), std::min(a.high, b.high)}; }

void IntervalSet::add(Interval interval) {
  if (interval.low > interval.high) return;
  auto first = std::partition_point(intervals_.begin(), intervals_.end(),
                                    [&](Interval other) { return Wide{other.high} + 1 < interval.low; });
  auto last = first;
  for (; last != intervals_.end() && Wide{last->low} - 1 <= interval.high; ++last) {
    interval = {std::min(interval.low, last->low), std::max(interval.high, last->high)};
  }
  intervals_.insert(intervals_.erase(first, last), interval);
}

bool IntervalSet::contains(int64_t value) const {
  return std::any_of(intervals_.begin(), intervals_.end(), [&](Interval part) { return part.contains(value); });
}

std::optional<int64_t> IntervalSet::onlyMember() const {
  if (intervals_.size() != 1 || intervals_[0].low != intervals_[0].high) return std::nullopt;
  return intervals_[0].low;
}

Interval IntervalSet::hull() const {
  return isEmpty() ? Interval{1, 0} : Interval{intervals_.front().low, intervals_.back().high};
}

IntervalSet IntervalSet::operator~() const {
  IntervalSet gaps;
  int64_t next = Interval::lowest;
  for (const Interval part : intervals_) {
    if (part.low != Interval::lowest) gaps.add({next, part.low - 1});
    if (part.high == Interval::highest) return gaps;
    next = part.high + 1;
  }
  gaps.add({next, Interval::highest});
  return gaps;
}

IntervalSet IntervalSet::operator|(const IntervalSet& other) const {
  IntervalSet both = *this;
  for (const Interval part : other.intervals_) both.add(part);
  return both;
}

IntervalSet IntervalSet::operator&(const IntervalSet& other) const {
  IntervalSet common;
  for (const Interval a : intervals_) {
    for (const Interval b : other.intervals_) common.add(intersection(a, b));
  }
  return common;
}

IntervalSet IntervalSet::solve(int64_t scale, int64_t offset) const {
  const Wide step = scale < 0 ? -Wide{scale} : scale;
  IntervalSet solutions;
  for (const Interval part : intervals_) {
    const Interval multiples =
        bounded(part, -floorQuotient(Wide{offset} - part.low, step), floorQuotient(Wide{part.high} - offset, step));
    if (multiples.low <= multiples.high) solutions.add(scale < 0 ? multiples * Interval{-1, -1} : multiples);
  }
  return solutions;
}

IntervalSet IntervalSet::dividends(int64_t divisor) const {
  IntervalSet result;
  for (const Interval part : intervals_) {
    result.add(bounded(part, Wide{part.low} * divisor, Wide{part.high} * divisor + divisor - 1));
  }
  return result;
}

}  // namespace onnxscope::symbolic

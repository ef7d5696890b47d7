#pragma once

#include "core/symbolic/algebra.h"

namespace onnxscope::symbolic {

// These hold every result of the operation on members.
Interval operator+(Interval a, Interval b);
Interval operator*(Interval a, Interval b);
Interval dividedBy(Interval a, int64_t positive);
Interval intersection(Interval a, Interval b);

// A set of integers, as sorted intervals that do not touch.
class IntervalSet {
 public:
  IntervalSet() = default;
  IntervalSet(Interval interval) { add(interval); }

  void add(Interval interval);

  const std::vector<Interval>& intervals() const { return intervals_; }
  bool isEmpty() const { return intervals_.empty(); }
  bool contains(int64_t value) const;
  bool contains(const IntervalSet& other) const { return (*this & other) == other; }
  std::optional<int64_t> onlyMember() const;
  Interval hull() const;

  IntervalSet operator~() const;
  IntervalSet operator|(const IntervalSet& other) const;
  IntervalSet operator&(const IntervalSet& other) const;
  // Every x for which x * scale + offset is a member.
  IntervalSet solve(int64_t scale, int64_t offset) const;
  // Every x for which x // divisor is a member.
  IntervalSet dividends(int64_t divisor) const;

  bool operator==(const IntervalSet&) const = default;

 private:
  std::vector<Interval> intervals_;
};

}  // namespace onnxscope::symbolic

#pragma once

#include <unordered_map>

#include "core/base/progress.h"
#include "core/diff/hash.h"
#include "core/model/model.h"

namespace onnxscope {

// How far the elements of a weight moved.
struct WeightMove {
  int64_t changed = 0;
  int64_t count = 0;
  double largest = 0;   // Of one element; infinite where only one side is NaN or Inf.
  double relative = 0;  // The length of the difference, as a share of the length of the old weight.

  // "3 of 64 elements moved, by at most 0.25; 1.2% in all".
  std::string text() const;
};

namespace diff {

// The data of an initializer, even one that a feed may override, or of a Constant node's output; otherwise null.
WeightPtr dataOf(const Model& model, ValueId id);

// Compares the weights of two models, holding only a piece of one at a time. Functions throw when cancelled.
class WeightComparer {
 public:
  WeightComparer(const Model& before, const Model& after, const Progress& progress);

  // Equal for the same type, shape and elements, however they are stored. Of a weight that cannot be read, it covers
  // the type and the shape.
  Hash digest(const WeightPtr& weight);
  bool areEqual(const WeightPtr& a, const WeightPtr& b);
  // Nothing unless both can be read and are numbers of one shape.
  std::optional<WeightMove> move(const Weight& from, const Weight& to) const;

  // Why each weight that could not be read could not.
  const std::vector<std::string>& unread() const { return unread_; }

 private:
  struct Entry {
    WeightPtr keepAlive;
    Hash digest = 0;
    bool isRead = false;
  };
  const Entry& entryOf(const WeightPtr& weight);

  const Progress& progress_;
  std::unordered_map<const Weight*, Entry> entries_;
  std::vector<std::string> unread_;
};

}  // namespace diff
}  // namespace onnxscope

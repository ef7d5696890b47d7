#pragma once

#include <set>

#include "providers/worker/stepping/step_value.h"

namespace onnxscope {

// The values of a stepped run. Past the budget it drops those that no node needs any more, the oldest first.
class ValueStore {
 public:
  ValueStore(int slots, int64_t budget) : slots_(slots), budget_(budget) {}

  void write(ValueId id, StepValue value, int64_t position);
  // A weight is the first to go, since it can be read again.
  void cache(ValueId id, StepValue value, int64_t position);
  // It may be dropped from now on.
  void release(ValueId id, int64_t position);
  void trim() { trimTo(budget_); }
  void trimTo(int64_t bytes);
  // Forgets all that happened after the position. False, with no change, if what was there then is gone.
  bool rewind(int64_t position);

  int64_t bytes() const { return bytes_; }
  // Null if it was dropped or never written.
  const StepValue* find(ValueId id) const;
  // Negative if never.
  int64_t writtenAt(ValueId id) const { return slots_[id.index].written; }
  const Observation& observation(ValueId id) const { return slots_[id.index].observation; }
  // Of the values written since the last call; after a rewind, of all.
  std::map<ValueId, Observation> takeObservations();

 private:
  struct Slot {
    std::optional<StepValue> value;
    Observation observation;
    int64_t firstWritten = -1;
    int64_t written = -1;
    std::optional<int64_t> released;
    bool unreported = false;
  };

  void drop(ValueId id);
  void retain(ValueId id);
  void markUnreported(ValueId id);

  std::vector<Slot> slots_;
  std::set<std::pair<int64_t, ValueId>> released_;
  std::vector<ValueId> unreported_;
  int64_t budget_;
  int64_t bytes_ = 0;
  int64_t latestLoss_ = -1;  // When the youngest of the dropped values was released.
};

}  // namespace onnxscope

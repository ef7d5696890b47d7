#include "providers/worker/stepping/value_store.h"

#include <algorithm>

namespace onnxscope {
namespace {

constexpr int64_t beforeAll = -1;

}  // namespace

void ValueStore::write(ValueId id, StepValue value, int64_t position) {
  drop(id);
  Slot& slot = slots_[id.index];
  slot.observation = value.observation();
  bytes_ += value.bytes();
  slot.value = std::move(value);
  slot.written = position;
  if (slot.firstWritten < 0) slot.firstWritten = position;
  markUnreported(id);
}

void ValueStore::cache(ValueId id, StepValue value, int64_t position) {
  const int64_t first = slots_[id.index].firstWritten;
  write(id, std::move(value), first < 0 ? position : first);
  release(id, beforeAll);
}

void ValueStore::release(ValueId id, int64_t position) {
  Slot& slot = slots_[id.index];
  if (!slot.value || slot.released) return;
  slot.released = position;
  released_.emplace(position, id);
}

void ValueStore::trimTo(int64_t bytes) {
  while (bytes_ > bytes && !released_.empty()) {
    const auto [position, id] = *released_.begin();
    latestLoss_ = std::max(latestLoss_, position);
    drop(id);
  }
}

bool ValueStore::rewind(int64_t position) {
  const auto overwritten = [&](const Slot& slot) { return slot.firstWritten <= position && position < slot.written; };
  if (latestLoss_ > position || std::ranges::any_of(slots_, overwritten)) return false;
  for (ValueId id{0}; id.index < std::ssize(slots_); ++id.index) {
    Slot& slot = slots_[id.index];
    if (slot.released > position) retain(id);
    if (slot.written > position) {
      drop(id);
      slot.written = slot.firstWritten = -1;
    }
    markUnreported(id);
  }
  return true;
}

const StepValue* ValueStore::find(ValueId id) const {
  const std::optional<StepValue>& value = slots_[id.index].value;
  return value ? &*value : nullptr;
}

std::map<ValueId, Observation> ValueStore::takeObservations() {
  std::map<ValueId, Observation> observations;
  for (const ValueId id : unreported_) {
    Slot& slot = slots_[id.index];
    slot.unreported = false;
    if (slot.written >= 0) observations.emplace(id, slot.observation);
  }
  unreported_.clear();
  return observations;
}

void ValueStore::drop(ValueId id) {
  retain(id);
  std::optional<StepValue>& value = slots_[id.index].value;
  if (value) bytes_ -= value->bytes();
  value.reset();
}

void ValueStore::retain(ValueId id) {
  std::optional<int64_t>& released = slots_[id.index].released;
  if (released) released_.erase({*released, id});
  released.reset();
}

void ValueStore::markUnreported(ValueId id) {
  if (!slots_[id.index].unreported) unreported_.push_back(id);
  slots_[id.index].unreported = true;
}

}  // namespace onnxscope

#include "providers/worker/stepping/value_store.h"

#include <algorithm>

#include "core/tensor/statistics.h"

namespace onnxscope {
namespace {

constexpr int64_t beforeAll = -1;

Observation observe(const Datum& datum) {
  Observation seen{datum.kind, datum.tensor.type(), datum.tensor.dims()};
  if (datum.isTensor() && !allFinite(datum.tensor)) {
    const Statistics statistics = statisticsOf(datum.tensor);
    seen.nans = statistics.nans;
    seen.infinities = statistics.positiveInfinities + statistics.negativeInfinities;
  }
  for (const Datum& item : datum.items) {
    const Observation part = observe(item);
    seen.nans += part.nans;
    seen.infinities += part.infinities;
  }
  return seen;
}

}  // namespace

void ValueStore::write(ValueId id, Datum datum, int64_t position) {
  drop(id);
  Slot& slot = slots_[id.index];
  slot.observation = observe(datum);
  bytes_ += byteSize(datum);
  slot.datum = std::move(datum);
  slot.written = position;
  if (slot.firstWritten < 0) slot.firstWritten = position;
  markUnreported(id);
}

void ValueStore::cache(ValueId id, Datum datum, int64_t position) {
  const int64_t first = slots_[id.index].firstWritten;
  write(id, std::move(datum), first < 0 ? position : first);
  release(id, beforeAll);
}

void ValueStore::release(ValueId id, int64_t position) {
  Slot& slot = slots_[id.index];
  if (!slot.datum || slot.released) return;
  slot.released = position;
  released_.emplace(position, id);
}

void ValueStore::trim() {
  while (bytes_ > budget_ && !released_.empty()) {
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

const Datum* ValueStore::find(ValueId id) const {
  const std::optional<Datum>& datum = slots_[id.index].datum;
  return datum ? &*datum : nullptr;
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
  std::optional<Datum>& datum = slots_[id.index].datum;
  if (datum) bytes_ -= byteSize(*datum);
  datum.reset();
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

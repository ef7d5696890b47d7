#include "providers/worker/stepping/step_value.h"

#include "core/tensor/statistics.h"

namespace onnxscope {
namespace {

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

StepValue::StepValue(Datum datum) : datum_(std::move(datum)) {
  if (kind() != Datum::Kind::Sequence) return;
  items_ = std::make_shared<std::vector<Item>>();
  for (Datum& item : std::exchange(datum_.items, {})) append(std::move(item));
}

Datum StepValue::datum() const {
  Datum whole = datum_;
  for (size_t i = 0; i < length_; ++i) whole.items.push_back(item(i));
  return whole;
}

int64_t StepValue::bytes() const { return byteSize(datum_) + totals().bytes; }

Observation StepValue::observation() const {
  Observation seen = observe(datum_);
  seen.nans += totals().nans;
  seen.infinities += totals().infinities;
  return seen;
}

StepValue StepValue::inserted(size_t position, Datum datum) const {
  StepValue result = prefix(position);
  result.append(std::move(datum));
  for (size_t i = position; i < length_; ++i) result.append(item(i));
  return result;
}

StepValue StepValue::erased(size_t position) const {
  StepValue result = prefix(position);
  for (size_t i = position + 1; i < length_; ++i) result.append(item(i));
  return result;
}

StepValue StepValue::prefix(size_t length) const {
  StepValue result = *this;
  result.length_ = length;
  return result;
}

void StepValue::append(Datum datum) {
  if (length_ < items_->size()) items_ = std::make_shared<std::vector<Item>>(items_->data(), items_->data() + length_);
  const Observation seen = observe(datum);
  const Totals before = totals();
  const Totals soFar{.bytes = before.bytes + byteSize(datum),
                     .nans = before.nans + seen.nans,
                     .infinities = before.infinities + seen.infinities};
  items_->push_back({std::move(datum), soFar});
  ++length_;
}

}  // namespace onnxscope

#pragma once

#include "providers/api/step.h"

namespace onnxscope {

// A Datum as stepping holds it. A sequence shares its items with the one that it grew from, so a copy and a change at
// its end take constant time, and a Loop that appends is linear although every value is kept.
class StepValue {
 public:
  StepValue() = default;
  StepValue(Datum datum);
  StepValue(Tensor tensor) : datum_(std::move(tensor)) {}

  Datum::Kind kind() const { return datum_.kind; }
  bool isTensor() const { return datum_.isTensor(); }
  const Tensor& tensor() const { return datum_.tensor; }
  // This copies a sequence's list of items.
  Datum datum() const;
  std::string text() const { return datumText(datum()); }
  int64_t bytes() const;
  Observation observation() const;

  // These are for sequences.
  size_t length() const { return length_; }
  const Datum& item(size_t index) const { return (*items_)[index].datum; }
  StepValue inserted(size_t position, Datum datum) const;
  StepValue erased(size_t position) const;

 private:
  struct Totals {
    int64_t bytes = 0;
    int64_t nans = 0;
    int64_t infinities = 0;
  };

  struct Item {
    Datum datum;
    Totals soFar;  // Of it and the items before it.
  };

  Totals totals() const { return length_ == 0 ? Totals() : (*items_)[length_ - 1].soFar; }
  StepValue prefix(size_t length) const;
  void append(Datum datum);

  Datum datum_;  // Of a sequence it has only the kind.
  std::shared_ptr<std::vector<Item>> items_;
  size_t length_ = 0;  // The items past it belong to longer sequences.
};

}  // namespace onnxscope

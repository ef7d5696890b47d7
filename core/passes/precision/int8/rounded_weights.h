#pragma once

#include "core/passes/precision/int8/plan.h"

namespace onnxscope::int8 {

struct RoundedWeight {
  WeightPtr codes;  // In the shape of the stored weight.
  Tensor scales;    // One for each row.
  Channels meanErrors;
};

// Rounds each layer's weight once for each form, however many models are written. The plan must outlive it.
class RoundedWeights {
 public:
  RoundedWeights(const Plan& plan, const Progress& progress);

  // Layers that share a weight get the same. Throws an Error if it cannot be read, or when cancelled.
  const RoundedWeight& of(const Layer& layer, Form form, Channels leastScales = {});
  // The model is so large that the codes are not held, but computed again whenever they are read.
  bool areDerived() const { return areDerived_; }

 private:
  RowRounding roundingFor(const Layer& layer, Form form) const;

  const Plan& plan_;
  const Progress& progress_;
  bool areDerived_;
  std::map<std::tuple<ValueId, bool, int64_t, Form>, RoundedWeight> known_;
};

}  // namespace onnxscope::int8

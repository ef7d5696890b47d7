#pragma once

#include <algorithm>

#include "core/model/model.h"
#include "providers/api/step.h"

namespace onnxscope {

// Whether a node that has run made NaN or Inf itself. `observationOf` gives what was seen of a value.
// An infinity that the file spells out, as in a mask, is meant. A NaN made out of it is not.
template <class ObservationOf>
bool madeNonFinite(const Model& model, const Node& node, ObservationOf observationOf) {
  if (node.is("Constant") || node.is("ConstantOfShape")) return false;
  if (!node.subgraphs().empty() || model.functionOf(node)) return false;
  const auto any = [&](const std::vector<ValueId>& ids, int64_t Observation::* count) {
    return std::ranges::any_of(ids, [&](ValueId id) { return id && observationOf(id).*count > 0; });
  };
  if (any(node.outputs, &Observation::nans)) return !any(node.inputs, &Observation::nans);
  return any(node.outputs, &Observation::infinities) && !any(node.inputs, &Observation::infinities) &&
         !any(node.inputs, &Observation::nans);
}

}  // namespace onnxscope

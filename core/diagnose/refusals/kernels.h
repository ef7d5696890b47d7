#pragma once

#include "core/diagnose/refusals/trials.h"

// Finds the element types and the opsets in which a runtime has the nodes that it refuses.
namespace onnxscope {

// The nodes load once their inputs in these slots have another type.
struct Retyped {
  RefusedNodes refused;
  ElementType from = ElementType::Undefined;
  ElementType to = ElementType::Undefined;
  std::vector<int> slots;
};

std::optional<Retyped> findTakenType(const Examination& exam, const RefusedNodes& refused);
// One diagnostic for all the standard's operators that lack one type, and one for each other operator.
Diagnostics typeFaults(const Examination& exam, const std::vector<Retyped>& retyped);

// For nodes of an opset from before the oldest for which the runtime has all its kernels.
bool isTooOld(const RefusedNodes& refused);
Diagnostic tooOldFault(const Examination& exam, const std::vector<RefusedNodes>& refused);
// For operators that have no kernel in any type: one diagnostic for all that another opset has, and one for each other.
Diagnostics missingOperatorFaults(const Examination& exam, const std::vector<RefusedNodes>& refused);

}  // namespace onnxscope

#pragma once

#include "app/services/proof.h"

namespace onnxscope {

// A line for each step.
void printProof(const Proof& proof);

}  // namespace onnxscope

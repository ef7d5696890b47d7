#pragma once

#include "app/cli/reports/json.h"
#include "app/services/proof.h"

namespace onnxscope {

// A line for each step.
void printProof(const Proof& proof);
Json proofJson(const Proof& proof);

}  // namespace onnxscope

#pragma once

#include "app/services/culprits.h"

namespace onnxscope::culprits {

// Fills in the reason and its sentences, from the profile.
void explain(Culprit& culprit);

}  // namespace onnxscope::culprits

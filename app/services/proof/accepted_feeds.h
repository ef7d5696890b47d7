#pragma once

#include "app/services/proof/trial.h"

namespace onnxscope {

// The current feeds, under the original's names.
FeedPlan currentPlanForOriginal(const Trial& trial);
// Other feeds that the original may accept and that the edited model's axes allow, the most telling first.
std::vector<FeedPlan> otherPlansForOriginal(const Trial& trial, bool nearCurrent);

}  // namespace onnxscope

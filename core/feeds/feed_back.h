#pragma once

#include "core/feeds/feed_plan.h"

namespace onnxscope {

struct FeedBack {
  ValueId output;
  ValueId input;
};

// The outputs that are the next run's inputs, as their names, types and ranks tell: present.0.key is
// past_key_values.0.key, and state_out is state_in. Where no names tell, an output that extends an input is paired with
// it.
std::vector<FeedBack> feedBacksOf(const Model& model);

// The plan for the next run. Where a cache grew, a fed mask grows with it and fed positions count on.
Result<FeedPlan> withOutputsFedBack(const Model& model, FeedPlan plan, const NamedData& outputs);

}  // namespace onnxscope

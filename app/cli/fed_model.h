#pragma once

#include "app/cli/inputs.h"

namespace onnxscope {

// The model and the feeds that the options ask for, for commands that run it many times.
struct FedModel {
  ModelPtr model;
  FeedPlan plan;
  Feeds feeds;
};

// Says on standard error which inputs were generated.
Result<FedModel> openFedModel(const Options& options);

}  // namespace onnxscope

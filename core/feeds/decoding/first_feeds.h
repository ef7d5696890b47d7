#pragma once

#include "core/feeds/decoding/loop.h"
#include "core/feeds/feed_plan.h"

namespace onnxscope::decoding {

// The feeds of the first step. What the plan gives stays as it is. The caches start empty and a state at zero, the mask
// and the positions suit the tokens, and whatever else is missing is generated.
Result<Feeds> firstFeeds(const Model& model, const Shapes& symbolic, const Loop& loop, FeedPlan plan);

// The plan with these tokens in each row, and without what it gave the other inputs that the loop makes.
Result<FeedPlan> withPrompt(const Model& model, const Loop& loop, FeedPlan plan, const std::vector<int64_t>& prompt,
                            int64_t rows = 1);
// Whether the model takes only one token of each row at a step.
bool takesSingleTokens(const Model& model, const Loop& loop);

// The tokens for the model's text input, with its mask, positions and token types, and empty caches. An input of fixed
// length is padded.
Result<NamedData> tokenFeeds(const Model& model, const Shapes& symbolic, const std::vector<int64_t>& tokens,
                             int64_t padding);

}  // namespace onnxscope::decoding

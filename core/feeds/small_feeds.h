#pragma once

#include "core/feeds/feed_plan.h"

namespace onnxscope {

// What makeFeeds() gives for these inputs, without making the others. It lacks those that stay unfed or cannot be made.
NamedData makeSmallFeeds(const Model& model, const Shapes& symbolic, const FeedPlan& plan,
                         std::span<const ValueId> inputs);

}  // namespace onnxscope

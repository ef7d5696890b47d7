#pragma once

#include "core/feeds/feed_plan.h"

// What typing sizes, and editing the model, do to a feed plan.
namespace onnxscope {

// Every generated axis of that symbol follows.
FeedPlan withSymbolSize(FeedPlan plan, const Model& model, const Symbol& symbol, int64_t size);

// The first size typed for a symbol goes to all of its axes. A later one changes only its own axis, which is how
// someone who has only an error message gives one name two sizes.
FeedPlan withAxisSize(FeedPlan plan, const Model& model, const Shapes& symbolic, Place axis, int64_t size);

// Undoes that: the input's own shape goes if it has one, and otherwise the size of the axis's symbol.
FeedPlan withoutAxisSize(FeedPlan plan, const Model& model, const Shapes& symbolic, Place axis);

// Inputs that are fed with other sizes become generated.
FeedPlan withSizes(FeedPlan plan, const Model& model, const Shapes& symbolic, const Sizes& sizes);

// The feeds take the place of what the plan said of those inputs and of their symbols.
FeedPlan withFeeds(FeedPlan plan, const Model& model, const Shapes& symbolic, NamedData feeds,
                   const std::string& origin);

// Keeps feeds and sizes with their inputs and axes when an edit renames those.
FeedPlan carriedOver(FeedPlan plan, const Model& before, const Shapes& shapesBefore, const Model& after,
                     const Shapes& shapesAfter);

// Lengths are generated to suit the operator that reads them, such as GroupQueryAttention. Where a rewrite has removed
// that operator and they would change, they are given as they were, and the sizes that they go with are kept too.
FeedPlan withSameLengths(FeedPlan plan, const Model& before, const Shapes& shapesBefore, const Model& after,
                         const Shapes& shapesAfter);

// Without the names that a file of feeds held for no input: see OtherNames.
FeedPlan withoutUnknownFeeds(FeedPlan plan, const Model& model);

// Without what it says of inputs and symbols that the model lacks. The document keeps those for undo. The names that
// were no inputs when they were fed stay, for the checks to report.
FeedPlan restrictedTo(FeedPlan plan, const Model& model, const Shapes& symbolic);

}  // namespace onnxscope

#pragma once

#include <set>

#include "core/shapes/shapes.h"
#include "core/tensor/datum.h"

namespace onnxscope {

// How the values of an input are generated.
enum class Fill { Automatic, Random, Zeros, Ones, Range };

// What the user has said about the inputs, by input name. The rest is chosen for them.
struct FeedPlan {
  NamedData given;
  std::map<std::string, std::string, std::less<>> origins;  // Where given data came from: a path, or "typed".
  std::map<std::string, Dims, std::less<>> shapes;          // Of a generated input, whatever its symbols say.
  Sizes sizes;                                              // Of symbols.
  std::map<std::string, Fill, std::less<>> fills;
  uint64_t seed = 0;
  bool generateMissing = true;  // Otherwise an input that is not given stays unfed, which is an error.

  bool saysNothingOfSizes() const { return given.empty() && shapes.empty() && sizes.empty(); }
  bool operator==(const FeedPlan&) const = default;
};

// The shape that each input will have.
struct FeedShapes {
  std::map<ValueId, Dims> inputs;
  Sizes sizes;                   // Of every input symbol; where the feeds disagree, as on its first axis.
  std::set<std::string> chosen;  // The symbols whose size we chose.
};

struct Feeds {
  NamedData data;
  std::set<std::string, std::less<>> generated;
};

// Cheap: makes no data. Sizes that the plan leaves open meet the requirements where they can.
FeedShapes planShapes(const Model& model, const Shapes& symbolic, const FeedPlan& plan);
// Generated values are ones that the model accepts: indices within their table, masks of ones.
Result<Feeds> makeFeeds(const Model& model, const Shapes& symbolic, const FeedPlan& plan);

}  // namespace onnxscope

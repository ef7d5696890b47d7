#include <algorithm>

#include "app/services/compare/sides.h"
#include "core/base/text.h"
#include "core/feeds/adaptations.h"
#include "core/feeds/input_type.h"
#include "core/shapes/infer.h"

namespace onnxscope {
namespace {

// One model, and what is known so far of its feeds.
struct Fed {
  const Model& model;
  const std::string& name;
  FeedPlan plan;
};

// Gives an input the other model's feed unless it has one of its own, and in the type and layout that it declares.
void shareFeed(const Fed& from, ValueId source, Fed& to, ValueId input, std::vector<std::string>& notes) {
  const std::string& name = to.model.value(input).name;
  if (const auto feed = from.plan.given.find(from.model.value(source).name); feed != from.plan.given.end())
    to.plan.given.try_emplace(name, feed->second);
  if (!to.plan.given.contains(name)) return;
  Datum& shared = to.plan.given.at(name);
  if (!shared.isTensor()) return;
  const std::vector<Adaptation> ways = adaptationsFor(to.model, input, shared.tensor);
  const Result<Tensor> adapted = ways.empty() ? Result<Tensor>(shared.tensor) : ways.front().apply(shared.tensor);
  if (!adapted) refuse("{} cannot be fed to {}: {}", name, to.name, adapted.error().message);
  if (!ways.empty()) notes.push_back(fmt::format("The feed was adapted for {}: {}.", to.name, ways.front().title));
  shared = *adapted;
}

// An axis that only the reference fixes is generated at that size.
void adoptFixedSizes(const Sides& sides, const Shapes& symbolic, FeedPlan& plan) {
  std::map<ValueId, Pattern> patterns;
  for (const auto& [ours, theirs] : sides.ports.inputs) {
    if (!ours || !theirs) continue;
    const auto own = patternOf(fedType(sides.model(), ours));
    const auto other = patternOf(fedType(sides.referenceModel(), theirs));
    if (own && other && own->size() == other->size()) patterns[ours] = *other;
  }
  for (const Symbol& symbol : symbolic.symbols()) {
    const auto isGiven = [&](const Place& axis) { return plan.given.contains(sides.model().value(axis.value).name); };
    if (std::ranges::any_of(symbol.axes, isGiven)) continue;
    for (const Place& axis : symbol.axes) {
      const auto pattern = patterns.find(axis.value);
      if (pattern != patterns.end() && pattern->second.at(axis.index) != anySize)
        plan.sizes.try_emplace(symbol.identifier, pattern->second[axis.index]);
    }
  }
}

}  // namespace

void feedSides(Sides& sides, const Progress& progress, Comparison& comparison) {
  const CompareRequest& request = sides.request;
  Fed actual{sides.model(), comparison.actualName, request.feeds};
  Fed reference{sides.referenceModel(), comparison.referenceName, {request.referenceFeeds}};
  reference.plan.seed = request.feeds.seed;
  const ShapesPtr symbolic = orThrow(inferShapes(sides.model(), {}, progress));
  if (sides.hasTwoModels()) {
    for (const auto& [ours, theirs] : sides.ports.inputs)
      if (ours && theirs) shareFeed(reference, theirs, actual, ours, comparison.notes);
    adoptFixedSizes(sides, *symbolic, actual.plan);
  }

  // What the user could not have fed, since one model lacks it, is generated unasked.
  std::vector<std::string> unfed;
  for (const auto& [ours, theirs] : sides.ports.inputs) {
    if (!ours || !theirs || sides.model().value(ours).weight) continue;
    if (!actual.plan.given.contains(sides.model().value(ours).name)) unfed.push_back(sides.model().value(ours).name);
  }
  if (!unfed.empty() && !actual.plan.generateMissing)
    refuse("no feed gives {}: feed it, or add --generate", listed(unfed));
  actual.plan.generateMissing = true;
  comparison.feeds = orThrow(makeFeeds(sides.model(), *symbolic, actual.plan));
  actual.plan.given = sides.feeds = sides.referenceFeeds = comparison.feeds.data;
  if (!sides.hasTwoModels()) return;

  for (const auto& [ours, theirs] : sides.ports.inputs)
    if (ours && theirs) shareFeed(actual, ours, reference, theirs, comparison.notes);
  const Feeds feeds =
      orThrow(makeFeeds(reference.model, *orThrow(inferShapes(reference.model, {}, progress)), reference.plan));
  sides.referenceFeeds = feeds.data;

  const auto noteOwnInput = [&](const Fed& side, ValueId input, const Feeds& made) {
    const std::string& name = side.model.value(input).name;
    if (!made.data.contains(name)) return;
    comparison.notes.push_back(fmt::format("Only {} takes the input {}{}.", side.name, name,
                                           made.generated.contains(name) ? ", which was given generated values" : ""));
  };
  for (const auto& [ours, theirs] : sides.ports.inputs) {
    if (!theirs) noteOwnInput(actual, ours, comparison.feeds);
    if (!ours) noteOwnInput(reference, theirs, feeds);
  }
}

}  // namespace onnxscope

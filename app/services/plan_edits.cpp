#include "app/services/plan_edits.h"

#include <algorithm>

#include "core/base/lists.h"
#include "core/feeds/input_type.h"
#include "core/feeds/small_feeds.h"
#include "core/model/model.h"

namespace onnxscope {
namespace {

const Symbol* symbolAt(const Shapes& shapes, Place axis) {
  const auto& shape = shapes.of(axis.value).shape;
  if (!shape || axis.index >= std::ssize(*shape)) return nullptr;
  const auto identifier = (*shape)[axis.index].expr.asSymbol();
  return identifier ? shapes.findSymbol(*identifier) : nullptr;
}

template <class Map>
void renameKey(Map& map, const std::string& from, const std::string& to) {
  auto entry = map.extract(from);
  if (!entry) return;
  entry.key() = to;
  map.insert(std::move(entry));
}

}  // namespace

FeedPlan withSymbolSize(FeedPlan plan, const Model& model, const Symbol& symbol, int64_t size) {
  plan.sizes[symbol.identifier] = size;
  for (const Place& axis : symbol.axes) {
    const auto shape = plan.shapes.find(model.value(axis.value).name);
    if (shape != plan.shapes.end() && axis.index < std::ssize(shape->second)) shape->second[axis.index] = size;
  }
  return plan;
}

FeedPlan withAxisSize(FeedPlan plan, const Model& model, const Shapes& symbolic, Place axis, int64_t size) {
  const FeedShapes current = planShapes(model, symbolic, plan);
  const Symbol* symbol = symbolAt(symbolic, axis);
  if (symbol != nullptr && (symbol->axes.size() == 1 || current.chosen.contains(symbol->identifier))) {
    return withSymbolSize(std::move(plan), model, *symbol, size);
  }
  const auto shape = current.inputs.find(axis.value);
  if (shape == current.inputs.end() || axis.index >= std::ssize(shape->second)) return plan;
  Dims dims = shape->second;
  dims[axis.index] = size;
  plan.shapes[model.value(axis.value).name] = std::move(dims);
  return plan;
}

FeedPlan withoutAxisSize(FeedPlan plan, const Model& model, const Shapes& symbolic, Place axis) {
  const Symbol* symbol = symbolAt(symbolic, axis);
  if (plan.shapes.erase(model.value(axis.value).name) == 0 && symbol != nullptr) plan.sizes.erase(symbol->identifier);
  return plan;
}

FeedPlan withSizes(FeedPlan plan, const Model& model, const Shapes& symbolic, const Sizes& sizes) {
  for (const auto& [identifier, size] : sizes) {
    const Symbol* symbol = symbolic.findSymbol(identifier);
    if (symbol == nullptr) continue;
    for (const Place& axis : symbol->axes) {
      const std::string& input = model.value(axis.value).name;
      const auto given = plan.given.find(input);
      if (given == plan.given.end()) continue;
      const Dims& dims = given->second.tensor.dims();
      if (axis.index < std::ssize(dims) && dims[axis.index] == size) continue;
      plan.given.erase(given);
      plan.origins.erase(input);
      plan.generateMissing = true;
    }
    plan = withSymbolSize(std::move(plan), model, *symbol, size);
  }
  return plan;
}

FeedPlan withFeeds(FeedPlan plan, const Model& model, const Shapes& symbolic, NamedData feeds,
                   const std::string& origin) {
  for (const Symbol& symbol : symbolic.symbols()) {
    const auto isFed = [&](Place axis) { return feeds.contains(model.value(axis.value).name); };
    if (std::ranges::any_of(symbol.axes, isFed)) plan.sizes.erase(symbol.identifier);
  }
  for (auto& [name, datum] : feeds) {
    plan.given[name] = std::move(datum);
    plan.origins[name] = origin;
    plan.shapes.erase(name);
  }
  return plan;
}

FeedPlan carriedOver(FeedPlan plan, const Model& before, const Shapes& shapesBefore, const Model& after,
                     const Shapes& shapesAfter) {
  // An edit that rebuilds the model gives out new ids, so a rename is known by its old name being gone.
  for (const ValueId input : after.feedInputs()) {
    if (!before.contains(input) || !before.isGraphInput(input)) continue;
    const std::string& from = before.value(input).name;
    const std::string& to = after.value(input).name;
    if (from == to || after.findValue(from)) continue;
    renameKey(plan.given, from, to);
    renameKey(plan.origins, from, to);
    renameKey(plan.shapes, from, to);
    renameKey(plan.fills, from, to);
  }
  for (const Symbol& symbol : shapesAfter.symbols()) {
    if (symbol.axes.empty() || shapesBefore.findSymbol(symbol.identifier) != nullptr) continue;
    const Place axis = symbol.axes.front();
    const Symbol* old = before.contains(axis.value) ? symbolAt(shapesBefore, axis) : nullptr;
    if (old == nullptr || !plan.sizes.contains(old->identifier)) continue;
    const auto shape = plan.shapes.find(after.value(axis.value).name);
    const bool hasOwnSize = shape != plan.shapes.end() && axis.index < std::ssize(shape->second);
    plan.sizes[symbol.identifier] = hasOwnSize ? shape->second[axis.index] : plan.sizes.at(old->identifier);
  }
  return plan;
}

FeedPlan withoutUnknownFeeds(FeedPlan plan, const Model& model) {
  for (const auto& [name, datum] : NamedData(plan.given)) {
    if (datum.kind != Datum::Kind::None || findInput(model, name)) continue;
    plan.given.erase(name);
    plan.origins.erase(name);
  }
  return plan;
}

FeedPlan withSameLengths(FeedPlan plan, const Model& before, const Shapes& shapesBefore, const Model& after,
                         const Shapes& shapesAfter) {
  const auto lengthsOf = [](const Model& model, const Shapes& shapes, const FeedPlan& feeds) {
    const auto mayHoldLengths = [&](ValueId input) {
      const DeclaredType& type = model.value(input).declared;
      return isInteger(type.element) && type.shape && type.shape->size() <= 1;
    };
    return makeSmallFeeds(model, shapes, feeds, filtered(model.feedInputs(), mayHoldLengths));
  };
  FeedPlan kept = plan;
  const FeedShapes planned = planShapes(before, shapesBefore, plan);
  for (const auto& [symbol, size] : planned.sizes)
    if (planned.chosen.contains(symbol)) kept.sizes[symbol] = size;
  const NamedData now = lengthsOf(after, shapesAfter, restrictedTo(kept, after, shapesAfter));
  for (const auto& [name, was] : lengthsOf(before, shapesBefore, plan)) {
    const auto is = now.find(name);
    if (is == now.end() || is->second == was) continue;
    const Tensor& other = is->second.tensor;
    if (other.type() == was.tensor.type() && other.dims() == was.tensor.dims()) kept.given[name] = was;
  }
  return kept.given.size() > plan.given.size() ? kept : plan;
}

FeedPlan restrictedTo(FeedPlan plan, const Model& model, const Shapes& symbolic) {
  std::map<std::string_view, ValueKind> inputs;
  for (const ValueId input : model.mainGraph().inputs)
    inputs[model.value(input).name] = model.value(input).declared.kind;
  const auto isForNoInput = [&](const auto& entry) { return !inputs.contains(entry.first); };
  std::erase_if(plan.given, [&](const auto& entry) {
    const bool hasData = entry.second.kind != Datum::Kind::None;
    // An edit may have given an input the name that was unknown.
    return isForNoInput(entry) ? hasData : !hasData && inputs.at(entry.first) != ValueKind::Optional;
  });
  std::erase_if(plan.shapes, isForNoInput);
  std::erase_if(plan.sizes, [&](const auto& entry) { return symbolic.findSymbol(entry.first) == nullptr; });
  return plan;
}

}  // namespace onnxscope

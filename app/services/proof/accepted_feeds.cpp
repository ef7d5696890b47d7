#include "app/services/proof/accepted_feeds.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "core/shapes/size_search.h"
#include "core/symbolic/algebra.h"
#include "core/tensor/exact.h"

namespace onnxscope {
namespace {

// For each input symbol of the original, the edited model's axes that it turned into.
std::map<std::string, std::vector<DeclaredDim>> editedAxesBySymbol(const Trial& trial) {
  std::map<ValueId, const DeclaredType*> editedTypes;
  for (const ValueId id : trial.edited().mainGraph().inputs) {
    editedTypes[trial.originalOf(id)] = &trial.edited().value(id).declared;
  }
  std::map<std::string, std::vector<DeclaredDim>> axes;
  for (const Symbol& symbol : trial.originalShapes->symbols()) {
    for (const Place& place : symbol.axes) {
      std::vector<DeclaredDim>& dims = axes[symbol.identifier];
      const DeclaredType* type = editedTypes[place.value];
      if (type && type->shape && place.index < std::ssize(*type->shape)) dims.push_back((*type->shape)[place.index]);
    }
  }
  return axes;
}

// Pinned symbols take their size, and symbols that now share a name take one size.
Sizes fitToEdits(Sizes sizes, const std::map<std::string, std::vector<DeclaredDim>>& editedAxes) {
  Sizes byNewName;
  for (const auto& [symbol, dims] : editedAxes) {
    for (const DeclaredDim& dim : dims) {
      if (dim.size.value_or(-1) >= 0) {
        sizes[symbol] = *dim.size;
        break;
      }
      if (dim.name.empty() || !sizes.contains(symbol)) continue;
      sizes[symbol] = byNewName.emplace(dim.name, sizes[symbol]).first->second;
    }
  }
  return sizes;
}

// A model with stale stored shapes is right only at the sizes that it was exported with.
Sizes sizesOfStoredShapes(const Model& model, const Shapes& shapes) {
  Sizes sizes;
  for (const ValueId id : model.allValues()) {
    const auto& stored = model.value(id).declared.shape;
    const auto& actual = shapes.of(id).shape;
    if (!stored || !actual || stored->size() != actual->size()) continue;
    for (size_t axis = 0; axis < stored->size(); ++axis) {
      const auto symbol = (*actual)[axis].expr.asSymbol();
      if (symbol && (*stored)[axis].size.value_or(0) > 0) sizes.emplace(*symbol, *(*stored)[axis].size);
    }
  }
  return sizes;
}

// Each axis that the edit freed has the size that was baked into it.
std::unordered_set<Condition> conditionsOfTrace(const Trial& trial) {
  std::unordered_set<Condition> conditions;
  for (const ValueId id : trial.edited().allValues()) {
    const ValueId former = trial.lineage.values.origin(id);
    if (!former) continue;
    const auto& was = trial.originalShapes->of(former).shape;
    const auto& is = trial.editedShapes->of(id).shape;
    for (size_t axis = 0; was && is && was->size() == is->size() && axis < is->size(); ++axis) {
      const Expr& baked = (*was)[axis].expr;
      const Expr& freed = (*is)[axis].expr;
      if (baked.constant() && freed.isKnown() && !freed.constant()) conditions.insert(isEqual(freed, baked));
    }
  }
  return conditions;
}

// The sizes that the model was traced with. At others that happen to have as many elements, a baked Reshape runs but
// scrambles its data. A symbol is settled once a condition turns on it alone.
Sizes tracedSizes(const Trial& trial) {
  constexpr int64_t largestSize = 16384;
  std::map<std::string, std::vector<Condition>> traceOn;
  for (const Condition& condition : conditionsOfTrace(trial)) {
    for (const std::string& symbol : condition.symbols()) traceOn[symbol].push_back(condition);
  }
  std::map<std::string, std::vector<Condition>> allOn = traceOn;
  for (const Requirement& requirement : trial.originalShapes->requirements()) {
    for (const std::string& symbol : requirement.condition.symbols()) allOn[symbol].push_back(requirement.condition);
  }
  Sizes sizes;
  const auto isDecided = [&](const Condition& condition) { return condition.evaluate(sizes) != Truth::Unknown; };
  const auto isBroken = [&](const Condition& condition) { return condition.evaluate(sizes) == Truth::No; };
  for (bool settledOne = !traceOn.empty(); std::exchange(settledOne, false);) {
    for (const Symbol& symbol : trial.editedShapes->symbols()) {
      const std::string& identifier = symbol.identifier;
      if (symbol.axes.empty() || sizes.contains(identifier)) continue;
      const auto decidedBefore = std::ranges::count_if(traceOn[identifier], isDecided);
      int64_t& size = sizes[identifier] = 1;
      if (std::ranges::count_if(traceOn[identifier], isDecided) == decidedBefore) {
        sizes.erase(identifier);
        continue;
      }
      while (size <= largestSize && std::ranges::any_of(allOn[identifier], isBroken)) ++size;
      if (size > largestSize) return {};
      settledOne = true;
    }
  }
  std::erase_if(sizes, [&](const auto& size) { return !trial.originalShapes->findSymbol(size.first); });
  return sizes;
}

// A batch that is folded into another axis breaks no requirement, and is right only when it is 1.
void addSizesOfOne(const Shapes& shapes, const Sizes& others, std::vector<Sizes>& wishes) {
  constexpr size_t mostSymbols = 4;
  for (const Symbol& symbol : shapes.symbols().first(std::min(mostSymbols, shapes.symbols().size()))) {
    if (!symbol.axes.empty()) wishes.emplace_back(others)[symbol.identifier] = 1;
  }
}

// Generated feeds leave the inputs that have a default alone.
void keepSizesOfDefaults(const Model& model, const Shapes& shapes, Sizes& sizes) {
  for (const Symbol& symbol : shapes.symbols()) {
    for (const Place axis : symbol.axes) {
      const WeightPtr& data = model.value(axis.value).weight;
      if (data && axis.index < std::ssize(data->dims())) sizes[symbol.identifier] = data->dims()[axis.index];
    }
  }
}

std::vector<Sizes> sizesToTry(const Trial& trial, const Sizes& current, bool nearCurrent) {
  const Shapes& shapes = *trial.originalShapes;
  const auto editedAxes = editedAxesBySymbol(trial);
  std::vector<Sizes> wishes;
  // The user's sizes are realistic, while the smallest that work may shrink a feature map to one pixel.
  if (nearCurrent) {
    wishes = nearestWorkingSizes(shapes, current);
    wishes.insert(wishes.begin(), current);
    addSizesOfOne(shapes, current, wishes);
  }
  wishes.emplace_back();
  wishes.push_back(sizesOfStoredShapes(trial.original(), shapes));
  addSizesOfOne(shapes, {}, wishes);
  for (auto& entry : wishes.emplace_back(current)) entry.second = 1;

  if (Sizes traced = tracedSizes(trial); !traced.empty()) {
    wishes.insert(wishes.begin(), traced);
    traced.insert(current.begin(), current.end());
    wishes.insert(wishes.begin(), traced);
  }

  std::vector<Sizes> choices;
  for (Sizes& wish : wishes) {
    keepSizesOfDefaults(trial.original(), shapes, wish);
    const auto chosen = chooseSizes(shapes, fitToEdits(wish, editedAxes));
    if (!chosen) continue;
    Sizes sizes = fitToEdits(*chosen, editedAxes);
    if (std::ranges::find(choices, sizes) == choices.end()) choices.push_back(std::move(sizes));
  }
  return choices;
}

// The original is fed the values that the edit froze its inputs to.
NamedData frozenInputs(const Trial& trial) {
  NamedData feeds;
  for (const ValueId id : trial.original().feedInputs()) {
    if (const WeightPtr weight = trial.edited().constant(trial.lineage.values.successor(id)))
      feeds[trial.original().value(id).name] = orThrow(weight->read());
  }
  return feeds;
}

}  // namespace

FeedPlan currentPlanForOriginal(const Trial& trial) {
  FeedPlan plan{.given = frozenInputs(trial), .seed = trial.request.plan.seed};
  for (const ValueId id : trial.edited().mainGraph().inputs) {
    const ValueId former = trial.originalOf(id);
    const auto datum = trial.currentFeeds.data.find(trial.edited().value(id).name);
    if (!former || !trial.original().isGraphInput(former) || datum == trial.currentFeeds.data.end()) continue;
    const Value& input = trial.original().value(former);
    Datum& fed = plan.given[input.name] = datum->second;
    const bool wasRetyped = input.declared.element != trial.edited().value(id).declared.element;
    if (wasRetyped && fed.isTensor()) fed.tensor = castExactly(fed.tensor, input.declared.element).value_or(fed.tensor);
  }
  return plan;
}

std::vector<FeedPlan> otherPlansForOriginal(const Trial& trial, bool nearCurrent) {
  const Model& original = trial.original();
  const Shapes& shapes = *trial.originalShapes;
  const FeedPlan current = currentPlanForOriginal(trial);
  const NamedData frozen = frozenInputs(trial);
  std::vector<FeedPlan> plans;
  for (const Sizes& sizes : sizesToTry(trial, planShapes(original, shapes, current).sizes, nearCurrent)) {
    FeedPlan generated{.given = frozen, .sizes = sizes, .seed = current.seed + 1};
    // The user's values are kept where they fit, since some inputs take only special ones.
    FeedPlan mixed = generated;
    const FeedShapes wanted = planShapes(original, shapes, generated);
    for (const ValueId id : original.feedInputs()) {
      const Value& input = original.value(id);
      const auto given = current.given.find(input.name);
      if (given == current.given.end() || !given->second.isTensor()) continue;
      const Dims& dims = given->second.tensor.dims();
      if (!input.declared.shape) generated.shapes[input.name] = dims;
      if (!input.declared.shape || (wanted.inputs.contains(id) && wanted.inputs.at(id) == dims)) {
        mixed.given.insert(*given);
      }
    }
    plans.push_back(std::move(generated));
    if (mixed.given.size() > frozen.size() && mixed.given.size() < current.given.size())
      plans.push_back(std::move(mixed));
  }
  return plans;
}

}  // namespace onnxscope

#include "core/passes/simplify/sizes/size_writer.h"

#include <algorithm>

#include "core/ops/ops.h"
#include "core/rewrite/queries.h"
#include "core/symbolic/operation.h"

namespace onnxscope::rewrite {
namespace {

constexpr int deepestRecipe = 6;
constexpr int deepestKeeping = 64;
constexpr SizeWriter::Cost highestCost = 64;

// The runtimes' integer kernels are younger than the operators.
std::optional<std::string> operatorFor(Operation::Kind kind, int64_t opset) {
  using enum Operation::Kind;
  switch (kind) {
    case Add: return "Add";
    case Subtract: return "Sub";
    case Multiply: return "Mul";
    case FloorDivide: return "Div";
    case Modulo: return opset >= 10 ? std::optional<std::string>("Mod") : std::nullopt;
    case Minimum: return opset >= 12 ? std::optional<std::string>("Min") : std::nullopt;
    case Maximum: return opset >= 12 ? std::optional<std::string>("Max") : std::nullopt;
  }
  return std::nullopt;
}

// Whether anything needs the tensor's elements, and not just its shape.
bool hasDataReader(const Rewriter& rewriter, ValueId tensor) {
  return rewriter.isOutput(tensor) || std::ranges::any_of(rewriter.uses(tensor), [&](const Use& use) {
           return !ops::has(rewriter.node(use.node), ops::ReadsOnlyShape);
         });
}

}  // namespace

bool SizeList::isConstant() const {
  return std::ranges::all_of(sizes, [](const Expr& size) { return size.constant().has_value(); });
}

std::optional<SizeList> computedSizesIn(const Rewriter& rewriter, ValueId value) {
  const ValueShape& shape = rewriter.shape(value);
  if (!shape.elements || shape.element != ElementType::Int64 || rankOf(rewriter, value).value_or(2) > 1)
    return std::nullopt;
  SizeList list{{shape.elements->begin(), shape.elements->end()}, shape.shape->empty()};
  if (!std::ranges::all_of(list.sizes, &Expr::isKnown) || rewriter.constant(value)) return std::nullopt;
  return list;
}

// How to get a list: it is a constant, or `existing` holds it, or an operator computes it from `inputs`.
struct SizeWriter::Recipe {
  SizeList list;
  ValueId existing;
  std::string opType;
  std::vector<Recipe> inputs;
  Cost cost = 0;

  static Recipe of(SizeList list, std::string opType, std::vector<Recipe> inputs) {
    Recipe recipe{
        .list = std::move(list), .opType = std::move(opType), .inputs = std::move(inputs), .cost = costOfNode};
    for (const Recipe& input : recipe.inputs) recipe.cost += input.cost;
    return recipe;
  }
};

size_t SizeWriter::ListHash::operator()(const SizeList& list) const {
  size_t hash = list.isScalar;
  for (const Expr& size : list.sizes) hash = hash * 31 + hashOf(size);
  return hash;
}

SizeWriter::SizeWriter(Rewriter& rewriter, const Shapes& shapes)
    : rewriter_(rewriter), effort_(100'000 + 10 * int64_t{rewriter.nodeSlots()}), facts_(effort_), scopes_(1) {
  for (const Requirement& requirement : shapes.requirements()) facts_.assume(requirement.condition);
  facts_.propagate();
  for (const ValueId input : rewriter.base().feedInputs()) noteTensor(input);
}

template <class Table>
const typename Table::mapped_type* SizeWriter::find(Table Scope::* table, const typename Table::key_type& key) const {
  for (auto scope = scopes_.rbegin(); scope != scopes_.rend(); ++scope)
    if (const auto found = ((*scope).*table).find(key); found != ((*scope).*table).end()) return &found->second;
  return nullptr;
}

bool SizeWriter::isModelInput(ValueId value) const {
  return !rewriter_.producer(value) && rewriter_.value(value).graph == rewriter_.base().mainGraph().id;
}

// An input is the best source, and otherwise the latest tensor, which is most likely one that the reader needs anyway.
void SizeWriter::noteTensor(ValueId tensor) {
  const std::optional<std::vector<Expr>> axes = axesOf(rewriter_, tensor);
  if (!axes) return;
  for (int index = 0; index < std::ssize(*axes); ++index) {
    const Expr& size = (*axes)[index];
    const Axis* known = size.term() ? find(&Scope::axes, size) : nullptr;
    if (size.term() && !(known && isModelInput(known->tensor))) scopes_.back().axes[size] = {tensor, index};
  }
  const SizeList shape{*axes};
  if (shape.isConstant() || !std::ranges::all_of(*axes, &Expr::isKnown)) return;
  const ValueId* known = find(&Scope::tensorsByShape, shape);
  if (!(known && isModelInput(*known))) scopes_.back().tensorsByShape[shape] = tensor;
}

void SizeWriter::noteAvailable(ValueId value) {
  if (const std::optional<SizeList> list = computedSizesIn(rewriter_, value)) {
    kept_.insert(value);
    if (!find(&Scope::values, *list)) scopes_.back().values.emplace(*list, value);
  } else if (hasDataReader(rewriter_, value)) {
    noteTensor(value);
  }
}

SizeWriter::Recipe SizeWriter::shapeRecipe(ValueId tensor) const {
  SizeList shape{*axesOf(rewriter_, tensor)};
  if (const ValueId* known = find(&Scope::values, shape)) return {.existing = *known};
  return Recipe::of(std::move(shape), "Shape", {{.existing = tensor, .cost = isModelInput(tensor) ? 0 : 1}});
}

// All its sizes are axes of one tensor.
std::optional<SizeWriter::Recipe> SizeWriter::axisRecipe(const SizeList& list) const {
  const auto computed = std::ranges::find_if(list.sizes, &Expr::term);
  const Axis* axis = find(&Scope::axes, *computed);
  if (!axis) return std::nullopt;
  const std::vector<Expr> axes = *axesOf(rewriter_, axis->tensor);
  SizeList indices{.isScalar = list.isScalar};
  for (const Expr& size : list.sizes) {
    const auto position = std::ranges::find(axes, size);
    if (position == axes.end()) return std::nullopt;
    indices.sizes.emplace_back(position - axes.begin());
  }
  return Recipe::of(list, "Gather", {shapeRecipe(axis->tensor), {.list = std::move(indices)}});
}

// Each part is the longest run that costs nothing, or else a single size.
std::optional<SizeWriter::Recipe> SizeWriter::concatRecipe(const SizeList& list, int depth) const {
  std::vector<Recipe> parts;
  for (auto first = list.sizes.begin(); first != list.sizes.end();) {
    SizeList part{{first, list.sizes.end()}};
    while (part.sizes.size() > 1 && !part.isConstant() && !find(&Scope::values, part)) part.sizes.pop_back();
    first += std::ssize(part.sizes);
    std::optional<Recipe> recipe = recipeFor(part, depth + 1);
    if (!recipe) return std::nullopt;
    parts.push_back(std::move(*recipe));
  }
  return Recipe::of(list, "Concat", std::move(parts));
}

std::optional<SizeWriter::Recipe> SizeWriter::arithmeticRecipe(const SizeList& list, int depth) const {
  const std::optional<Operation> operation = lastOperation(list.sizes.front());
  if (!operation || !operation->left.isKnown() || !operation->right.isKnown()) return std::nullopt;
  const auto& [kind, left, right] = *operation;
  const bool divides = kind == Operation::Kind::FloorDivide || kind == Operation::Kind::Modulo;
  // Div rounds towards zero, and a zero divisor would fail.
  if (divides && !(isPositive(left + 1) && isPositive(right))) return std::nullopt;
  std::optional<std::string> opType = operatorFor(kind, rewriter_.base().opset());
  auto first = opType ? recipeFor({{left}, list.isScalar}, depth + 1) : std::nullopt;
  auto second = first ? recipeFor({{right}, list.isScalar}, depth + 1) : std::nullopt;
  if (!second) return std::nullopt;
  return Recipe::of(list, std::move(*opType), {std::move(*first), std::move(*second)});
}

std::optional<SizeWriter::Recipe> SizeWriter::otherRankRecipe(const SizeList& list) const {
  const ValueId* other = find(&Scope::values, {list.sizes, !list.isScalar});
  if (!other) return std::nullopt;
  return Recipe::of(list, list.isScalar ? "Squeeze" : "Unsqueeze", {{.existing = *other}});
}

std::optional<SizeWriter::Recipe> SizeWriter::recipeFor(const SizeList& list, int depth) const {
  if (list.isConstant()) return Recipe{.list = list};
  if (const ValueId* known = find(&Scope::values, list)) return Recipe{.existing = *known};
  if (depth > deepestRecipe) return std::nullopt;
  std::optional<Recipe> best;
  const auto consider = [&](std::optional<Recipe> recipe) {
    if (recipe && (!best || recipe->cost < best->cost)) best = std::move(recipe);
  };
  if (const ValueId* tensor = find(&Scope::tensorsByShape, list)) consider(shapeRecipe(*tensor));
  consider(axisRecipe(list));
  if (list.sizes.size() > 1) {
    consider(concatRecipe(list, depth));
  } else {
    consider(otherRankRecipe(list));
    consider(arithmeticRecipe(list, depth));
  }
  return best;
}

ValueId SizeWriter::follow(const Recipe& recipe, NodeBuilder& builder) {
  if (recipe.existing) return recipe.existing;
  if (recipe.opType.empty()) {
    Dims numbers;
    for (const Expr& size : recipe.list.sizes) numbers.push_back(*size.constant());
    return recipe.list.isScalar ? builder.scalar(numbers.front()) : builder.list(numbers);
  }
  // Two parts of one recipe may need the same.
  if (const ValueId* known = find(&Scope::values, recipe.list)) return *known;
  std::vector<ValueId> inputs;
  for (const Recipe& input : recipe.inputs) inputs.push_back(follow(input, builder));
  const bool changesRank = recipe.opType == "Squeeze" || recipe.opType == "Unsqueeze";
  const ValueId result = recipe.opType == "Concat" ? builder.concat(inputs)
                         : changesRank             ? builder.addWithList(recipe.opType, inputs.front(), "axes", {0})
                                                   : builder.add(recipe.opType, inputs);
  ValueShape shape{.kind = ValueKind::Tensor, .element = ElementType::Int64, .shape = std::vector<Dim>()};
  if (!recipe.list.isScalar) shape.shape->push_back({std::ssize(recipe.list.sizes)});
  shape.elements.emplace();
  for (const Expr& size : recipe.list.sizes) shape.elements->push_back({size});
  rewriter_.setShape(result, std::move(shape));
  kept_.insert(result);
  noteAvailable(result);
  return result;
}

std::optional<SizeWriter::Cost> SizeWriter::costOf(const SizeList& list) const {
  const std::optional<Recipe> recipe = recipeFor(list);
  return recipe ? std::optional(recipe->cost) : std::nullopt;
}

ValueId SizeWriter::write(const SizeList& list, const Node& reader) {
  NodeBuilder builder(rewriter_, reader);
  return follow(*recipeFor(list), builder);
}

// It stops counting once it is past `enough`.
SizeWriter::Cost SizeWriter::costOfKeeping(ValueId value, Cost enough) const {
  Cost cost = 0;
  std::vector<ValueId> needed{value};
  for (size_t next = 0; next < needed.size() && cost <= enough; ++next) {
    const ValueId id = needed[next];
    const Node* source = rewriter_.producer(id);
    if (!source || rewriter_.constant(id) || kept_.contains(id)) continue;
    if (!rewriter_.shape(id).elements) {
      cost += hasDataReader(rewriter_, id) ? 1 : 1 + costOfNode;
      continue;
    }
    const std::optional<SizeList> list = computedSizesIn(rewriter_, id);
    if (next > 0 && list && find(&Scope::values, *list)) continue;
    cost += costOfNode;
    for (const ValueId input : source->inputs)
      if (std::ranges::count(needed, input) == 0) needed.push_back(input);
  }
  return cost;
}

SizeWriter::Cost SizeWriter::costOf(ValueId value) const {
  const std::optional<SizeList> list = computedSizesIn(rewriter_, value);
  const Cost ofWriting = list ? costOf(*list).value_or(highestCost) : highestCost;
  return std::min(ofWriting, costOfKeeping(value, ofWriting));
}

// With all the sizes that it is computed from. Rewiring any of them later could make a cycle.
void SizeWriter::keep(ValueId value) {
  std::vector<ValueId> pending{value};
  while (!pending.empty()) {
    const ValueId id = pending.back();
    pending.pop_back();
    if (kept_.contains(id) || !computedSizesIn(rewriter_, id)) continue;
    noteAvailable(id);
    if (const Node* source = rewriter_.producer(id)) std::ranges::copy(source->inputs, std::back_inserter(pending));
  }
}

ValueId SizeWriter::supply(ValueId value, const Node& reader, int depth) {
  const std::optional<SizeList> list = computedSizesIn(rewriter_, value);
  const Node* source = rewriter_.producer(value);
  if (!list || !source) return value;
  if (const ValueId* known = find(&Scope::values, *list)) return *known;
  if (const std::optional<Cost> cost = costOf(*list); cost && *cost < costOfKeeping(value, *cost))
    return write(*list, reader);
  if (!kept_.contains(value) && source->graph == reader.graph && depth < deepestKeeping) {
    const std::vector<ValueId> inputs = source->inputs;
    for (int slot = 0; slot < std::ssize(inputs); ++slot) {
      const ValueId better = supply(inputs[slot], reader, depth + 1);
      if (better != inputs[slot]) rewriter_.setInput({source->id, slot}, better);
    }
  }
  keep(value);
  return value;
}

}  // namespace onnxscope::rewrite

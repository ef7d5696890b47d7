#include "core/shapes/engine/engine.h"

#include <algorithm>
#include <utility>

#include "core/base/cancelling.h"
#include "core/model/library/calls.h"
#include "core/model/schema.h"
#include "core/shapes/rules/rules.h"

namespace onnxscope::shapes {
namespace {

// Subgraphs and calls together.
constexpr int deepestNesting = 4 * limits::graphNesting;
constexpr size_t mostTrailSteps = 32'000'000;  // Each size that is stored has one, so this bounds memory.
constexpr int64_t nodesPerReport = 4096;

// Sets a variable until the end of the block.
template <class T>
class Override {
 public:
  Override(T& variable, T value) : variable_(variable), previous_(std::exchange(variable, std::move(value))) {}
  Override(const Override&) = delete;
  ~Override() { variable_ = std::move(previous_); }

 private:
  T& variable_;
  T previous_;
};

// Whether the value is a list of sizes, or could be one, and some of it is missing.
bool lacksElements(const Known& known) {
  if (known.shape->size() > 1) return false;
  if (!known.elements) return known.shape->empty() || (*known.shape)[0].expr.constant() <= mostElements;
  return std::any_of(known.elements->begin(), known.elements->end(),
                     [](const Dim& element) { return !element.expr.isKnown() && element.fraction < 0; });
}

void dropWhatCannotBe(Known& known) {
  if (known.shape && known.shape->size() > limits::rank) known.shape.reset();
  if (!known.shape) return known.elements.reset();
  for (Dim& dim : *known.shape) {
    if (dim.expr.constant().value_or(0) < 0) dim.expr = {};
  }
  if (!known.elements) return;
  const auto isNumber = [](const Dim& dim) { return dim.expr.constant().has_value(); };
  if (!std::all_of(known.shape->begin(), known.shape->end(), isNumber) ||
      productOf(*known.shape) != std::ssize(*known.elements))
    known.elements.reset();
}

// Roughly what it costs to copy, in the units of Engine::repeat().
int64_t bulkOf(const Attribute& attribute) {
  size_t bulk = 1 + attribute.ints.size() + attribute.floats.size() + attribute.tensors.size() +
                attribute.graphs.size() + attribute.types.size() + (attribute.name.size() + attribute.extra.size()) / 8;
  for (const std::string& text : attribute.strings) bulk += 1 + text.size() / 8;
  return static_cast<int64_t>(bulk);
}

int64_t bulkOf(const Node& node) {
  auto bulk = static_cast<int64_t>(4 * (node.inputs.size() + node.outputs.size()) +
                                   (node.name.size() + node.opType.size()) / 32);
  for (const Attribute& attribute : node.attributes) bulk += bulkOf(attribute);
  return bulk;
}

bool sameSizes(const ValueShape& a, const ValueShape& b) {
  const auto same = [](const std::optional<Shape>& x, const std::optional<Shape>& y) {
    const auto sameDim = [](const Dim& p, const Dim& q) { return p.expr == q.expr && p.fraction == q.fraction; };
    return x && y ? std::equal(x->begin(), x->end(), y->begin(), y->end(), sameDim) : !x && !y;
  };
  return a.kind == b.kind && a.element == b.element && same(a.shape, b.shape) && same(a.elements, b.elements);
}

}  // namespace

Engine::Engine(const Model& model, const InferenceOptions& options, const Progress& progress)
    : model_(model),
      options_(options),
      progress_(progress),
      data_(std::make_shared<Shapes::Data>()),
      symbols_(model, options.symbols) {
  data_->values.resize(model.valueSlots());
}

ShapesPtr Engine::run() {
  effort_ = effortPerStage;
  // Calls that are known to be endless are followed only far enough to show the functions.
  if (!model_.functions().empty() && !checkCalls(model_)) repeatedWork_ = mostRepeatedWork - mostRepeatedWork / 64;
  defineInputs();
  inferGraph(model_.mainGraph(), {});
  finish();
  return std::make_shared<const Shapes>(data_);
}

void Engine::assumeOnly(std::span<const Requirement> requirements) {
  mayAssume_ = false;
  effort_ = effortPerStage;
  for (const Requirement& requirement : requirements) facts().assume(requirement.condition);
  facts().propagate();
}

const Known& Engine::value(ValueId id) const {
  static const Known absent = [] {
    Known known;
    known.absent = true;
    return known;
  }();
  return id ? data_->values[id.index] : absent;
}

// Counts work that is done again: nested calls and loops multiply, so a small file can ask for endless work. The first
// visit to a graph is not counted.
void Engine::repeat(int64_t work) {
  if (isRepeating_ && (repeatedWork_ += work) > mostRepeatedWork) throw Undecided{"repeats too much to follow"};
}

std::vector<Known> Engine::inferGraph(const Graph& graph, std::vector<Known> inputs) {
  if (nesting_ >= deepestNesting) throw Undecided{"nests too deeply to follow"};
  const Override nested(nesting_, nesting_ + 1);
  const Override repeating(isRepeating_, !visited_.insert(graph.id).second || isRepeating_);
  repeat(workPerNode * (std::ssize(graph.initializers) + std::ssize(graph.outputs)));
  for (const ValueId id : graph.initializers) {
    if (holdsStoredData(id)) define(id, knownOf(*model_.value(id).weight));
  }
  for (size_t i = 0; i < std::min(inputs.size(), graph.inputs.size()); ++i)
    define(graph.inputs[i], std::move(inputs[i]));
  inferNodes(model_.sortedNodes(graph.id));
  std::vector<Known> outputs;
  for (const ValueId id : graph.outputs) outputs.push_back(value(id));
  return outputs;
}

void Engine::inferNodes(std::span<const NodeId> nodes) {
  for (size_t i = 0; i < nodes.size(); ++i) {
    throwIfCancelled(progress_);
    if (nodesVisited_++ % nodesPerReport == 0)
      progress_.report("Inferring shapes", std::min(1.0, static_cast<double>(nodesVisited_) / model_.nodeSlots()));
    if (lookaheadDepth_ > 0) ++lookaheadNodes_;
    effort_ += effortPerNode;
    const Node& node = model_.node(nodes[i]);
    const Override following(following_, nodes.subspan(i + 1));
    repeat(workPerNode + bulkOf(node));
    calls_.empty() ? inferNode(node) : inferNode(withAttributesBound(node));
  }
}

void Engine::inferNode(const Node& node) {
  std::vector<const Known*> inputs;
  inputs.reserve(node.inputs.size());
  for (const ValueId input : node.inputs) inputs.push_back(&value(input));
  options_.rewrite ? inferRewritten(node, inputs) : inferOutputs(node, inputs);
}

void Engine::inferRewritten(Node node, Inputs inputs) {
  std::vector<ValueShape> shapes;
  for (const Known* input : inputs) shapes.push_back(*input);
  options_.rewrite(node, shapes);
  std::vector<Known> changed(shapes.size());
  std::vector<const Known*> changedInputs;
  for (size_t i = 0; i < shapes.size(); ++i) {
    const bool kept = i < inputs.size() && sameSizes(shapes[i], *inputs[i]);
    changed[i] = {std::move(shapes[i]), {}, i < inputs.size() ? inputs[i]->sequence : nullptr};
    dropWhatCannotBe(changed[i]);
    changedInputs.push_back(kept ? inputs[i] : &changed[i]);
  }
  inferOutputs(node, changedInputs);
}

void Engine::inferOutputs(const Node& node, Inputs inputs) {
  int32_t reason = -1;
  bool declared = false;
  for (const Known* input : inputs) {
    if (reason < 0) reason = input->reason;
    declared = declared || input->declared;
    if (reason < 0 && !input->absent && input->kind == ValueKind::Unknown)
      reason = addReason(node, "reads a value before anything makes it");
  }

  std::vector<Known> outputs(node.outputs.size());
  std::string why;
  try {
    applyRule(node, inputs, outputs);
  } catch (Failure& failure) {
    const bool runsElsewhere = failure.caveat != Caveat::None;
    const bool isNewer = isNewerThanKnown(model_, node);
    // Later opsets mostly let an operator take more ranks.
    const bool isNewForm = isNewer && failure.demand == Demand::Rank;
    if (!runsElsewhere) {
      reason =
          addReason(node, isNewForm ? "has a form that only a newer opset may allow" : "fails: " + failure.message);
      for (Known& output : outputs) output = {{output.kind, output.element}};
    }
    if (std::exchange(lastDemandWasOfData_, false)) failure.caveat = Caveat::MayBeEmpty;
    if (declared) failure.caveat = Caveat::StoredShape;
    if (isNewer) failure.caveat = Caveat::NewerOpset;
    if (!isNewForm) recordFailure(node, std::move(failure));
  } catch (Undecided& undecided) {
    why = std::move(undecided.why);
  } catch (const std::out_of_range&) {
    why = "has inputs or attributes that its operator does not allow";
  }

  for (size_t i = 0; i < outputs.size(); ++i) {
    Known& output = outputs[i];
    dropWhatCannotBe(output);
    // A long list stays with its constant, and is not copied along a chain.
    if (output.elements && output.elements->size() > mostElements && !inputs.empty()) output.elements.reset();
    output.declared = output.declared || declared;
    if (output.isComplete()) {
      output.reason = reason >= 0 && lacksElements(output) ? reason : -1;
    } else if (output.reason < 0) {
      if (reason < 0) reason = addReason(node, why.empty() ? "gives a size that no expression states" : why);
      output.reason = reason;
    }
    define(node.outputs[i], std::move(output));
  }
}

void Engine::applyRule(const Node& node, Inputs inputs, std::span<Known> outputs) {
  if (trails().size() > mostTrailSteps) throw Undecided{"comes after more sizes than can be kept"};
  if (const GraphId function = model_.functionOf(node)) return callFunction(node, function, inputs, outputs);
  if (!node.domain.empty()) showSubgraphs(node);
  if (const Rule rule = findRule(node.domain, node.opType)) {
    Op op(*this, node, inputs, outputs);
    return rule(op);
  }
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (node.outputs[i]) outputs[i] = storedOf(node, model_.value(node.outputs[i]).declared);
  }
}

void Engine::callFunction(const Node& node, GraphId function, Inputs inputs, std::span<Known> outputs) {
  if (std::any_of(calls_.begin(), calls_.end(), [&](const Call& call) { return call.function == function; })) {
    throw Undecided{"calls a function from inside itself"};
  }
  const Graph& body = model_.graph(function);
  const Override repeating(isRepeating_, true);
  repeat(std::ssize(body.inputs));
  std::vector<Known> arguments;
  for (size_t i = 0; i < body.inputs.size(); ++i) arguments.push_back(i < inputs.size() ? *inputs[i] : value({}));
  std::vector<Call> calls = calls_;
  calls.push_back({&node, function, !visited_.contains(function)});
  const Override inCall(calls_, std::move(calls));
  std::vector<Known> results = inferGraph(body, std::move(arguments));
  results.resize(outputs.size());
  std::move(results.begin(), results.end(), outputs.begin());
}

// Only the operator knows what it feeds them, as BeamSearch does its decoder. Their names for sizes are their own.
void Engine::showSubgraphs(const Node& node) {
  for (const GraphId graph : node.subgraphs()) {
    const Override ownNames(namedSizes_, {});
    std::vector<Known> inputs;
    for (const ValueId id : model_.graph(graph).inputs) {
      const Value& input = model_.value(id);
      inputs.push_back(input.weight ? knownOf(*input.weight) : storedOf(node, input.declared));
    }
    visit(graph, std::move(inputs), conditionOf(Truth::No));
  }
}

Node Engine::withAttributesBound(const Node& node) {
  Node bound{node.id, node.graph, {}, node.opType, node.domain, node.overload, node.inputs, node.outputs};
  const Node& caller = *calls_.back().caller;
  const std::vector<Attribute>& defaults = model_.graph(calls_.back().function).function->attributeDefaults;
  for (const Attribute& attribute : node.attributes) {
    const Attribute* source = &attribute;
    if (!attribute.reference.empty()) {
      source = caller.attribute(attribute.reference);
      const auto fallback = std::ranges::find(defaults, attribute.reference, &Attribute::name);
      if (!source && fallback != defaults.end()) source = &*fallback;
      repeat(std::ssize(caller.attributes) + std::ssize(defaults) + (source ? bulkOf(*source) : 0));
    }
    if (source) bound.attributes.emplace_back(*source).name = attribute.name;
  }
  return bound;
}

Engine::Scope Engine::scopeWhen(const Condition& when) const {
  const Scope& outer = *scope_;
  const Truth runs = outer.facts.decide(when);
  Scope scope{Facts(&outer.facts), outer.guard, outer.sure, outer.reached && runs != Truth::No};
  if (runs == Truth::Unknown) {
    const Condition guard = outer.guard && when;
    const bool bySizes = isKnown(guard) && !symbols_.anyFromData(when.symbols());
    scope.guard = bySizes ? guard : outer.guard;
    scope.sure = scope.sure && bySizes;
    scope.facts.assume(when);
  }
  return scope;
}

bool Engine::mayLookAhead(const Condition& when) const {
  return isKnown(when) && !symbols_.anyFromData(when.symbols()) && lookaheadDepth_ < deepestLookahead &&
         lookaheadNodes_ < mostLookaheadNodes;
}

// The values that it defines are all defined again when inference gets there.
bool Engine::failsAfter(const Node& node, std::span<const Known> outputs, const Condition& when) {
  Scope scope = scopeWhen(when);
  const Override inScope(scope_, &scope);
  const Override deeper(lookaheadDepth_, lookaheadDepth_ + 1);
  const Override notVisited(visited_, visited_);
  lookaheadNodes_ += std::ssize(visited_) / 16;
  const size_t conflicts = data_->conflicts.size();
  for (size_t i = 0; i < std::min(outputs.size(), node.outputs.size()); ++i) define(node.outputs[i], outputs[i]);
  inferNodes(following_.first(std::min(following_.size(), lookaheadReach)));
  data_->conflicts.resize(conflicts);
  return scope.failed;
}

Visit Engine::visit(GraphId graph, std::vector<Known> inputs, const Condition& when, const Condition& given) {
  if (!graph) throw Undecided{"lacks its subgraph"};
  repeat(8 * workPerNode);
  Scope& outer = *scope_;
  const Truth runs = outer.facts.decide(when);
  Scope scope = scopeWhen(when);
  if (runs != Truth::No) scope.facts.assume(given);
  const Override inScope(scope_, &scope);
  std::vector<Known> outputs = inferGraph(model_.graph(graph), std::move(inputs));
  outer.failed = outer.failed || (scope.failed && runs == Truth::Yes);
  return {std::move(outputs), scope.failed};
}

bool Engine::demand(const Node& node, const Condition& condition, Demand kind, Axes operands) {
  if (!isKnown(condition) || scope_->demanded.contains(condition)) return true;
  const Condition open = facts().simplify(condition);
  if (truthOf(whenNotEmpty(open)) == Truth::No) {
    // A tensor whose size depends on data may well be empty.
    lastDemandWasOfData_ = symbols_.anyFromData(open.symbols());
    return false;
  }
  scope_->demanded.insert(condition);
  for (const Condition& clause : clausesOf(condition)) {
    // The facts leave empty tensors aside, so a bound on one symbol is worth stating even if they imply it.
    const std::vector<std::string> symbols = clause.symbols();
    const bool isNews = symbols.size() == 1 || facts().decide(clause) != Truth::Yes;
    if (scope_->reached && isNews && !symbols_.anyFromData(symbols))
      record({clause, node.id, kind, placesOf(operands)});
  }
  for (const Condition& clause : clausesOf(open)) {
    const Condition simple = facts().simplify(clause);
    const Condition rule = whenNotEmpty(simple);
    rule == simple ? facts().assume(rule) : assume(rule, whenEmpty(simple));
  }
  return true;
}

void Engine::assume(const Condition& condition, const Condition& otherwise) {
  if (!mayAssume_ || !isKnown(condition) || facts().decide(condition) != Truth::Unknown) return;
  if (scope_->reached) {
    const Condition exception = scope_->guard && !condition && otherwise;
    assumptions_.push_back({implies(scope_->guard, condition), exception, data_->requirements.size()});
  }
  facts().assume(condition);
}

void Engine::record(Requirement requirement) {
  requirement.condition = implies(scope_->guard, requirement.condition);
  if (!isKnown(requirement.condition) || truthOf(requirement.condition) != Truth::Unknown) return;
  (scope_->sure ? data_->requirements : data_->branchRequirements).push_back(std::move(requirement));
}

void Engine::recordFailure(const Node& node, Failure failure) {
  const bool doubtful = failure.caveat != Caveat::None;
  scope_->failed = scope_->failed || !doubtful;
  if (!scope_->reached) return;
  if (!doubtful) record({conditionOf(Truth::No), node.id, failure.demand, failure.operands});
  const Caveat caveat = scope_->sure && truthOf(scope_->guard) == Truth::Yes ? failure.caveat : Caveat::MayNotRun;
  data_->conflicts.push_back({.node = node.id,
                              .demand = failure.demand,
                              .message = std::move(failure.message),
                              .operands = std::move(failure.operands),
                              .caveat = caveat,
                              .certain = caveat == Caveat::None});
}

Engine::Mark Engine::mark() const {
  return {data_->requirements.size(), data_->branchRequirements.size(), data_->conflicts.size(), assumptions_.size()};
}

void Engine::rollBack(const Mark& mark) {
  data_->requirements.resize(mark.requirements);
  data_->branchRequirements.resize(mark.branchRequirements);
  data_->conflicts.resize(mark.conflicts);
  assumptions_.resize(mark.assumptions);
}

std::vector<Place> Engine::placesOf(Axes operands) const {
  std::vector<Place> places;
  for (const Dim& operand : operands) {
    const std::vector<Place> nearest = data_->trails.nearest(operand.origin);
    places.insert(places.end(), nearest.begin(), nearest.end());
  }
  return places;
}

int32_t Engine::addReason(const Node& node, std::string_view why) {
  return addReason(fmt::format("{} ({}) {}", model_.displayName(node.id), node.opType, why));
}

int32_t Engine::addReason(std::string reason) {
  data_->reasons.push_back(std::move(reason));
  return static_cast<int32_t>(data_->reasons.size() - 1);
}

void Engine::define(ValueId id, Known known) {
  if (!id) return;
  const auto stamp = [&](std::optional<Shape>& dims, Place::Part part) {
    for (int i = 0; dims && i < std::ssize(*dims); ++i) {
      (*dims)[i].origin = trails().passThrough({id, i, part}, (*dims)[i].origin);
    }
  };
  stamp(known.shape, Place::Part::Axis);
  stamp(known.elements, Place::Part::Element);
  if (!calls_.empty() && calls_.back().isFirst) atFirstCall_[id] = known;
  data_->values[id.index] = std::move(known);
}

}  // namespace onnxscope::shapes

namespace onnxscope {

Result<ShapesPtr> inferShapes(const Model& model, const InferenceOptions& options, const Progress& progress) {
  try {
    return shapes::Engine(model, options, progress).run();
  } catch (const Error& error) {
    return fail(error);
  }
}

Result<ShapesPtr> inferExactShapes(const Model& model, const InferenceOptions& options, const ShapesPtr& usual,
                                   const Progress& progress) {
  if (usual->assumptions().empty()) return usual;
  try {
    shapes::Engine engine(model, options, progress);
    engine.assumeOnly(usual->requirements());
    return engine.run();
  } catch (const Error& error) {
    return fail(error);
  }
}

}  // namespace onnxscope

#include <algorithm>

#include "core/model/queries.h"
#include "core/model/traversal.h"
#include "core/ops/ops.h"
#include "core/passes/repairs/baked/rewrite.h"
#include "core/shapes/equations.h"
#include "core/shapes/infer.h"
#include "core/shapes/node_axes.h"
#include "core/shapes/stored.h"
#include "core/symbolic/algebra.h"

namespace onnxscope::baked {
namespace {

constexpr int mostPasses = 4;
constexpr int64_t largestStretched = 1 << 24;
// Limits the walks back to where sizes come from. In a long chain, each node could otherwise walk all of it.
constexpr size_t mostSteps = 1 << 20;

// In the order in which they are tried.
constexpr std::array strategies{Strategy{.carriesDroppedAxes = true, .rewritesNodesThatRun = true},
                                Strategy{.carriesDroppedAxes = false, .rewritesNodesThatRun = true},
                                Strategy{.carriesDroppedAxes = false, .rewritesNodesThatRun = false}};

using ops::InputAxis;

// The sets of axes that an operator needs to agree, and passes on to its output.
std::vector<std::vector<InputAxis>> agreeingAxes(const Visit& visit) {
  std::vector<std::vector<InputAxis>> sets;
  if (visit.node.inputs.size() < 2) return sets;
  for (ops::MappedAxis& axis : axisMapOf(visit.pass.model, visit.inputs, visit.node).value_or(ops::AxisMap())) {
    if (axis.use == ops::AxisUse::Independent && axis.inputs.size() > 1) sets.push_back(std::move(axis.inputs));
  }
  std::ranges::reverse(sets);
  return sets;
}

// An element of one of a node's inputs.
struct InputElement {
  int slot = 0;
  int index = 0;
};

// Where a node takes the size of an axis of its output from, if that is a list of sizes.
std::optional<InputElement> sizeInputOf(const Node& node, int axis, const Shapes& shapes) {
  const auto elements = [&](size_t slot) {
    return node.input(slot) ? shapes.of(node.input(slot)).elements.value_or(std::vector<Dim>{}) : std::vector<Dim>{};
  };
  if (node.is("ConstantOfShape")) return InputElement{.slot = 0, .index = axis};
  if (node.is("Resize") && !node.attribute("axes")) return InputElement{.slot = 3, .index = axis};
  if (node.is("Tile") || node.is("Range")) return InputElement{.slot = 1, .index = axis};
  const auto& output = shapes.of(node.output(0)).shape;
  if (!output) return {};
  const auto rank = std::ssize(*output);
  if (node.is("Expand"))
    return InputElement{.slot = 1, .index = axis + static_cast<int>(std::ssize(elements(1)) - rank)};
  if (!node.is("Slice")) return {};
  const std::vector<Dim> axes = node.input(3) ? elements(3) : std::vector<Dim>{{0}};
  const auto found = std::ranges::find_if(
      axes, [&](const Dim& named) { return named.expr.constant() == axis || named.expr.constant() == axis - rank; });
  return found == axes.end() ? std::nullopt
                             : std::optional(InputElement{.slot = 2, .index = static_cast<int>(found - axes.begin())});
}

// Works out the changes of one strategy. Sometimes only a later node shows that a number is a size, as when a
// ConstantOfShape of [8] is added to a tensor of [batch]. The size is then requested from the node that holds the
// number, and inference runs again.
class Planner {
 public:
  Planner(const Model& model, const Shapes& original, const Tracing& tracing, Strategy strategy)
      : model_(model), original_(original), tracing_(tracing), strategy_(strategy) {}

  std::map<NodeId, NodeChange> rewrites;
  std::vector<NodeId> order;
  std::vector<SuspectConstant> suspectConstants;

  // The shapes of the rewritten model; null if the strategy does not fit.
  Result<ShapesPtr> run(const Progress& progress) {
    for (int round = 0; round < mostPasses; ++round) {
      Pass pass{model_, tracing_, strategy_};
      for (const ValueId input : model_.feedInputs()) noteAxes(pass, input, original_.of(input));
      rewrites.clear();
      order.clear();
      firstCalls_.clear();
      hasNewRequests_ = false;
      InferenceOptions options;
      options.rewrite = [&](Node& node, std::vector<ValueShape>& inputs) { visitNode(Visit(pass, node, inputs)); };
      auto shapes = inferShapes(model_, options, progress);
      if (!shapes) return shapes;
      if (pass.failed || steps_ > mostSteps) break;
      requestDeclaredSizes(pass, **shapes);
      if (hasNewRequests_) continue;
      findSuspectScales(pass, **shapes);
      suspectConstants = std::move(pass.suspectConstants);
      return shapes;
    }
    return nullptr;
  }

 private:
  using Slot = std::pair<NodeId, int>;

  static void noteAxes(Pass& pass, ValueId id, const ValueShape& shape) {
    if (!id || !shape.shape || shape.kind != ValueKind::Tensor) return;
    for (int axis = 0; axis < std::ssize(*shape.shape); ++axis) {
      const Expr& size = (*shape.shape)[axis].expr;
      if (size.isKnown() && !size.constant()) pass.axes.try_emplace(size, Place{id, axis});
    }
  }

  void visitNode(Visit visit) {
    const Node& node = visit.node;
    for (size_t slot = 0; slot < node.inputs.size(); ++slot)
      noteAxes(visit.pass, node.inputs[slot], visit.inputs[slot]);
    applyRequests(visit);
    if (!carryThrough(visit)) {
      followInSizes(visit);
      followInValues(visit);
    }
    noteScales(visit);
    for (const auto& axes : agreeingAxes(visit)) requestEqualSizes(visit, axes);
    if (visit.changed) visit.rewrite.node = node;
    if (isInFunction(model_, node.graph) && !isSameInEveryCall(visit)) visit.pass.failed = true;
    if (!visit.changed) {
      rewrites.erase(node.id);
      return;
    }
    if (!rewrites.contains(node.id)) order.push_back(node.id);
    rewrites[node.id] = std::move(visit.rewrite);
  }

  // A function has one body, whatever sizes and attributes each call brings.
  bool isSameInEveryCall(const Visit& visit) {
    const auto isReference = [](const Attribute& attribute) { return !attribute.reference.empty(); };
    if (visit.changed && std::ranges::any_of(model_.node(visit.node.id).attributes, isReference)) return false;
    firstCalls_.try_emplace(visit.node.id, visit.rewrite);
    return writesTheSame(firstCalls_.at(visit.node.id), visit.rewrite);
  }

  // Cached, since every layer may read the same large mask.
  bool stretches(ValueId constant, const SizesByIndex& axes) {
    const auto [known, isNew] = stretchable_.try_emplace({constant, textOf(axes)});
    if (isNew) {
      const auto data = model_.constant(constant)->read();
      known->second = data && canStretch(*data, axes);
    }
    return known->second;
  }

  void applyRequests(Visit& visit) {
    const NodeId id = visit.node.id;
    for (auto at = requestedElements_.lower_bound({id, 0}); at != requestedElements_.end() && at->first.first == id;
         ++at) {
      const int slot = at->first.second;
      auto list = visit.sizes({}, slot);
      for (const auto& [index, size] : at->second) {
        if (!list || index >= std::ssize(*list) || !(*list)[index].expr.constant()) continue;
        visit.addSite(slot, index, *(*list)[index].expr.constant(), size.expr);
        if (visit.node.is("Resize") && index >= 2) visit.markAmbiguous();
        (*list)[index] = size;
        visit.setSizes({}, slot, *list);
      }
    }
    for (auto at = requestedStretches_.lower_bound({id, 0}); at != requestedStretches_.end() && at->first.first == id;
         ++at) {
      const int slot = at->first.second;
      if (!visit.axesOf(slot) || !stretches(visit.node.inputs[slot], at->second)) continue;
      const Dims dims = model_.constant(visit.node.inputs[slot])->dims();
      for (const auto& [axis, size] : at->second) {
        visit.addSite(slot, axis, dims[axis], size.expr);
        if (dims[axis] != 1) visit.markAmbiguous();
        visit.rewrite.sites.back().isAxis = true;
        (*visit.inputs[slot].shape)[axis] = {size.expr};
      }
      visit.inputs[slot].elements.reset();
      visit.rewrite.stretches[slot] = at->second;
      visit.changed = true;
    }
  }

  void requestEqualSizes(Visit& visit, std::vector<InputAxis> axes) {
    std::erase_if(axes, [&](InputAxis at) {
      return !visit.axesOf(at.slot) || at.axis < 0 || at.axis >= std::ssize(*visit.axesOf(at.slot));
    });
    const auto sizeOf = [&](InputAxis at) -> Dim& { return (*visit.inputs[at.slot].shape)[at.axis]; };
    const auto leader = std::ranges::find_if(axes, [&](InputAxis at) { return visit.pass.follows(sizeOf(at).expr); });
    if (leader == axes.end()) return;
    const Expr wanted = sizeOf(*leader).expr;
    const auto number = visit.pass.traced(wanted);
    if (!number || (number == 1 && (ops::isElementwise(visit.node) || visit.node.is("MatMul")))) return;
    for (const InputAxis at : axes) {
      const ValueId input = visit.node.inputs[at.slot];
      if (sizeOf(at).expr.constant() != number || visit.pass.carried.contains(input)) continue;
      const Use reader{visit.node.id, static_cast<int>(at.slot)};
      if (requestSize(visit.pass, {input, at.axis}, wanted, reader)) sizeOf(at) = {wanted};
    }
  }

  void requestDeclaredSizes(const Pass& pass, const Shapes& shapes) {
    for (const ValueId id : model_.mainGraph().outputs) {
      const auto stored = model_.value(id).declared.shape.value_or(std::vector<DeclaredDim>{});
      for (int axis = 0; axis < std::ssize(stored); ++axis) {
        const Expr claim = claimOf(stored[axis], original_);
        const auto number = sizeAt(shapes, {id, axis}).constant();
        if (number && pass.follows(claim) && pass.traced(claim) == number) requestSize(pass, {id, axis}, claim, {});
      }
    }
  }

  // Walks back along the trail of an axis to where its number was made up. Requests the size there, and returns whether
  // that request is new.
  bool requestSize(const Pass& pass, Place axis, const Expr& wanted, Use reader) {
    const auto source = pass.axes.find(wanted);
    if (source == pass.axes.end() || steps_ > mostSteps) return false;
    const Size size{wanted, Formula{{source->second}}};
    const Expr number = *pass.traced(wanted);
    bool isNew = false;
    std::vector<Use> readers{reader};
    const std::vector<Place> trail = original_.trail(axis);
    steps_ += trail.size();
    for (const Place place : trail) {
      if (place.part != Place::Part::Axis || sizeAt(original_, place) != number) continue;
      if (const WeightPtr weight = model_.constant(place.value)) {
        for (const Use use : readers) {
          if (!use.node || model_.node(use.node).input(use.slot) != place.value) continue;
          if (weight->count() > largestStretched || !canRead(source->second, use.node)) continue;
          SizesByIndex& requested = requestedStretches_[{use.node, use.slot}];
          if (!requested.contains(place.index)) isNew = true;
          requested.emplace(place.index, size);
        }
      } else if (const NodeId maker = model_.producer(place.value)) {
        const Node& node = model_.node(maker);
        const auto input = sizeInputOf(node, place.index, original_);
        if (input && holdsNumber(node, *input, number) && canRead(source->second, maker)) {
          SizesByIndex& requested = requestedElements_[{maker, input->slot}];
          if (requested.contains(input->index)) return false;
          requested.emplace(input->index, size);
          hasNewRequests_ = true;
          return true;
        }
        for (int slot = 0; slot < std::ssize(node.inputs); ++slot) {
          if (node.inputs[slot] && model_.constant(node.inputs[slot])) readers.push_back({maker, slot});
        }
      }
    }
    if (isNew) hasNewRequests_ = true;
    return isNew;
  }

  bool holdsNumber(const Node& node, InputElement element, const Expr& number) const {
    const ValueId list = node.input(element.slot);
    return list && original_.of(list).element == ElementType::Int64 &&
           sizeAt(original_, {list, element.index, Place::Part::Element}) == number;
  }

  bool canRead(Place source, NodeId node) const { return isInScope(model_, source.value, model_.node(node).graph); }

  const Model& model_;
  const Shapes& original_;
  const Tracing& tracing_;
  Strategy strategy_;
  std::map<Slot, SizesByIndex> requestedElements_;
  std::map<Slot, SizesByIndex> requestedStretches_;
  std::map<std::pair<ValueId, std::string>, bool> stretchable_;
  std::map<NodeId, NodeChange> firstCalls_;
  bool hasNewRequests_ = false;
  size_t steps_ = 0;
};

bool hasNewConflict(const Shapes& before, const Shapes& after) {
  std::set<NodeId> known;
  for (const Conflict& conflict : before.conflicts()) known.insert(conflict.node);
  return std::ranges::any_of(after.conflicts(),
                             [&](const Conflict& conflict) { return !known.contains(conflict.node); });
}

// `freed` is empty if the strategy frees nothing.
Result<BakedSizeRepair> tryStrategy(const ModelPtr& model, const Shapes& symbolic, const Tracing& tracing,
                                    Strategy strategy, const Progress& progress) {
  Planner planner(*model, symbolic, tracing, strategy);
  const auto shapes = planner.run(progress);
  if (!shapes) return fail(shapes.error());
  if (!*shapes || hasNewConflict(symbolic, **shapes)) return BakedSizeRepair{};
  BakedSizeRepair result{.freed = tracing.symbols, .suspectConstants = planner.suspectConstants};
  for (const std::string& still : suspectSymbols(*model, **shapes, tracing.sizes)) result.freed.erase(still);
  for (const NodeId id : planner.order) {
    const auto rewrite = planner.rewrites.find(id);
    if (rewrite == planner.rewrites.end()) continue;
    std::ranges::copy(rewrite->second.sites, std::back_inserter(result.sites));
    if (rewrite->second.isAmbiguous) result.isAmbiguous = true;
  }
  if (result.freed == tracing.symbols) result.model = withChanges(model, planner.rewrites);
  return result;
}

}  // namespace
}  // namespace onnxscope::baked

namespace onnxscope {

Result<std::optional<BakedSizeRepair>> freeBakedSizes(const ModelPtr& model, const Shapes& symbolic,
                                                      const Tracing& tracing, const Progress& progress) {
  Tracing wanted = tracing;
  // The second round leaves alone the symbols that weights hold to one size.
  for (int round = 0; round < 2 && !wanted.symbols.empty(); ++round) {
    SymbolSet most;
    for (const baked::Strategy strategy : baked::strategies) {
      auto result = baked::tryStrategy(model, symbolic, wanted, strategy, progress);
      if (!result) return fail(result.error());
      if (result->model) {
        if (!strategy.rewritesNodesThatRun) result->isAmbiguous = true;
        return std::move(*result);
      }
      if (result->freed.size() > most.size()) most = result->freed;
      if (result->sites.empty() && !result->freed.empty()) break;
    }
    wanted.symbols = most;
  }
  return std::nullopt;
}

}  // namespace onnxscope

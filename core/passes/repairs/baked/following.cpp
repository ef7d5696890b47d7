#include <algorithm>

#include "core/model/operator_kinds.h"
#include "core/passes/impact.h"
#include "core/passes/repairs/baked/rewrite.h"
#include "core/passes/surgery.h"
#include "core/shapes/equations.h"
#include "core/shapes/infer.h"
#include "core/shapes/stored.h"
#include "core/symbolic/algebra.h"

namespace onnxscope::baked {
namespace {

constexpr int mostPasses = 4;
constexpr int64_t largestStretched = 1 << 24;
// Of the places on all the trails that one reading walks. A long chain could have each of its nodes walk all of it.
constexpr size_t mostSteps = 1 << 20;

// Parts that are the sizes of earlier axes, if those add up to the whole: a Split that undoes a Concat.
std::optional<std::vector<Size>> partsSeenBefore(const Visit& visit, const Expr& whole, std::vector<Size> parts) {
  Expr sum = 0;
  for (Size& part : parts) {
    for (const std::string& name : whole.symbols()) {
      const Expr symbol = Expr::symbol(name);
      if (symbol == whole || !visit.pass.follows(symbol) || visit.pass.traced(symbol) != part.expr.constant()) continue;
      if (const auto size = visit.productOf({symbol})) part = *size;
    }
    sum = sum + part.expr;
  }
  return sum == whole ? std::optional(parts) : std::nullopt;
}

void followInSplit(Visit& visit) {
  const auto parts = visit.numbers("split", 1);
  const auto* shape = visit.axesOf(0);
  int64_t axis = visit.node.intAttribute("axis").value_or(0);
  if (shape && axis < 0) axis += std::ssize(*shape);
  if (!parts || parts->empty() || std::ranges::min(*parts) < 0) return;
  if (!shape || axis < 0 || axis >= std::ssize(*shape)) return;
  const Expr whole = (*shape)[axis].expr;
  Expr sum = 0;
  for (const int64_t part : *parts) sum = sum + part;
  if (!visit.pass.follows(whole) || !sum.constant() || visit.pass.traced(whole) != sum.constant()) return;
  if (parts->size() == 1) {
    visit.addSite(1, 0, parts->front(), whole);
    return visit.becomeIdentity();
  }
  std::vector<Size> sizes = *visit.sizes("split", 1);
  const auto seen = partsSeenBefore(visit, whole, sizes);
  const auto largest = std::max_element(parts->rbegin(), parts->rend()).base() - 1 - parts->begin();
  if (seen) {
    sizes = *seen;
  } else if (std::ranges::count(*parts, parts->front()) == std::ssize(*parts) && parts->front() > 1) {
    std::ranges::fill(sizes, visit.productOf({whole}, 1, std::ssize(*parts)).value_or(sizes.front()));
  } else if (auto rest = visit.productOf({whole})) {
    rest->formula->plus = (*parts)[largest] - *sum.constant();
    sizes[largest] = {whole + rest->formula->plus, rest->formula};
  }
  for (int i = 0; i < std::ssize(sizes); ++i) {
    if (sizes[i].formula) visit.addSite(1, i, (*parts)[i], sizes[i].expr, seen.has_value());
  }
  visit.setSizes("split", 1, std::move(sizes));
}

// An Expand or a Resize that names the size which an axis of its input had means to leave that axis alone.
void followOwnAxes(Visit& visit, size_t slot) {
  auto target = visit.sizes({}, slot);
  const auto* shape = visit.axesOf(0);
  if (!target || !shape || visit.node.attribute("axes")) return;
  const bool expands = visit.node.is("Expand");
  for (int i = 0; i < std::ssize(*target); ++i) {
    const int64_t axis = i + std::ssize(*shape) - std::ssize(*target);
    const auto number = (*target)[i].expr.constant();
    if (axis < 0 || !number || (expands && number == 1)) continue;
    const Expr size = (*shape)[axis].expr;
    if (!visit.pass.follows(size) || visit.pass.traced(size) != number || (!expands && axis > 1)) continue;
    const auto own = expands ? Size{1} : visit.productOf({size});
    if (!own) continue;
    (*target)[i] = *own;
    visit.addSite(slot, i, *number, size);
    visit.setSizes({}, slot, *target);
  }
}

// x[:7], where 7 was the whole axis.
void followInSlice(Visit& visit) {
  const auto starts = visit.numbers("starts", 1);
  auto ends = visit.numbers("ends", 2);
  const auto* shape = visit.axesOf(0);
  if (!starts || !ends || !shape || starts->size() != 1 || ends->size() != 1) return;
  const auto axes = visit.lacks("axes", 3) ? std::vector<int64_t>{0} : visit.numbers("axes", 3);
  if (!axes || axes->size() != 1 || axes->front() < 0 || axes->front() >= std::ssize(*shape)) return;
  const Expr size = (*shape)[axes->front()].expr;
  if (!visit.pass.follows(size) || visit.pass.traced(size) != ends->front() || starts->front() < 0) return;
  if (visit.node.input(2) && visit.inputs[2].element != ElementType::Int64) return;
  visit.addSite(2, 0, ends->front(), size, false);
  visit.setNumbers("ends", 2, {std::numeric_limits<int64_t>::max()});
}

void followInFlatten(Visit& visit) {
  const auto* shape = visit.axesOf(0);
  if (!shape || shape->size() < 2 || visit.node.intAttribute("axis") != 0) return;
  const Expr rows = shape->front().expr;
  if (!visit.pass.follows(rows) || visit.pass.traced(rows) != 1) return;
  visit.addSite(1, 0, 1, rows);
  visit.setAttribute("axis", 1);
}

// An axis of one of a node's inputs.
struct InputAxis {
  size_t slot = 0;
  int64_t axis = 0;
};

// The sets of axes that an operator needs to agree.
std::vector<std::vector<InputAxis>> agreeingAxes(const Visit& visit) {
  const Node& node = visit.node;
  if (node.is("LSTM") || node.is("GRU") || node.is("RNN")) {
    const int64_t batch = node.intAttribute("layout") == 1 ? 0 : 1;
    return {{{0, batch}, {4, 0}, {5, batch}, {6, batch}}};
  }
  const bool isProduct = node.is("MatMul");
  if (!isElementwise(node) && !node.is("Concat") && !isProduct) return {};
  std::vector<std::vector<InputAxis>> fromLast;
  for (size_t slot = 0; slot < node.inputs.size(); ++slot) {
    const int64_t rank = visit.axesOf(slot) ? std::ssize(*visit.axesOf(slot)) : 0;
    fromLast.resize(std::max<size_t>(fromLast.size(), rank));
    for (int64_t axis = 0; axis < rank; ++axis) {
      const auto along = node.is("Concat") ? node.intAttribute("axis") : std::nullopt;
      if (along == axis || along == axis - rank || (isProduct && axis >= rank - 2)) continue;
      fromLast[rank - 1 - axis].push_back({slot, axis});
    }
  }
  return fromLast;
}

// The size input, and its element, from which a node makes up an axis of its output.
std::optional<std::pair<int, int>> sizeInputOf(const Node& node, int axis, const Shapes& shapes) {
  const auto elements = [&](size_t slot) {
    return node.input(slot) ? shapes.of(node.input(slot)).elements.value_or(std::vector<Dim>{}) : std::vector<Dim>{};
  };
  if (node.is("ConstantOfShape")) return std::pair{0, axis};
  if (node.is("Resize") && !node.attribute("axes")) return std::pair{3, axis};
  if (node.is("Tile") || node.is("Range")) return std::pair{1, axis};
  const auto& output = shapes.of(node.output(0)).shape;
  if (!output) return {};
  const auto rank = std::ssize(*output);
  if (node.is("Expand")) return std::pair{1, axis + static_cast<int>(std::ssize(elements(1)) - rank)};
  if (!node.is("Slice")) return {};
  const std::vector<Dim> axes = node.input(3) ? elements(3) : std::vector<Dim>{{0}};
  const auto found = std::ranges::find_if(
      axes, [&](const Dim& named) { return named.expr.constant() == axis || named.expr.constant() == axis - rank; });
  return found == axes.end() ? std::nullopt : std::optional(std::pair{2, static_cast<int>(found - axes.begin())});
}

// Runs the passes of one reading. A number that only a later node shows to be a size becomes a demand on the node
// that made it up, which the next pass meets.
class Follower {
 public:
  Follower(const Model& model, const Shapes& original, const Tracing& tracing, Reading reading)
      : model_(model), original_(original), tracing_(tracing), reading_(reading) {}

  std::map<NodeId, Rewrite> rewrites;
  std::vector<NodeId> order;
  std::vector<DoubtfulConstant> doubts;

  // The shapes of the rewritten model; null if the reading does not fit.
  Result<ShapesPtr> run(const Progress& progress) {
    for (int round = 0; round < mostPasses; ++round) {
      Pass pass{model_, tracing_, reading_};
      for (const ValueId input : model_.feedInputs()) noteAxes(pass, input, original_.of(input));
      rewrites.clear();
      order.clear();
      firstCalls_.clear();
      hasNewDemands_ = false;
      InferenceOptions options;
      options.rewrite = [&](Node& node, std::vector<ValueShape>& inputs) { meet(Visit(pass, node, inputs)); };
      auto shapes = inferShapes(model_, options, progress);
      if (!shapes) return shapes;
      if (pass.failed || steps_ > mostSteps) break;
      demandOfOutputs(pass, **shapes);
      if (hasNewDemands_) continue;
      doubtScales(pass, **shapes);
      doubts = std::move(pass.doubts);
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

  void meet(Visit visit) {
    const Node& node = visit.node;
    for (size_t slot = 0; slot < node.inputs.size(); ++slot)
      noteAxes(visit.pass, node.inputs[slot], visit.inputs[slot]);
    meetDemands(visit);
    if (!carryThrough(visit)) {
      if (node.is("Reshape")) realignReshape(visit);
      if (node.is("Split")) followInSplit(visit);
      if (node.is("Expand")) followOwnAxes(visit, 1);
      if (node.is("Resize")) followOwnAxes(visit, 3);
      if (node.is("Slice") && reading_.eager) followInSlice(visit);
      if (node.is("Flatten") && reading_.eager) followInFlatten(visit);
      followInValues(visit);
    }
    noteScales(visit);
    for (const auto& axes : agreeingAxes(visit)) demandAgreement(visit, axes);
    if (visit.changed) visit.rewrite.node = node;
    if (isInFunction(model_, node.graph)) visit.pass.failed |= !servesEveryCall(visit);
    if (!visit.changed) return void(rewrites.erase(node.id));
    if (rewrites.insert_or_assign(node.id, std::move(visit.rewrite)).second) order.push_back(node.id);
  }

  // A function has one body, whatever sizes and attributes each call brings.
  bool servesEveryCall(const Visit& visit) {
    const auto isReference = [](const Attribute& attribute) { return !attribute.reference.empty(); };
    if (visit.changed && std::ranges::any_of(model_.node(visit.node.id).attributes, isReference)) return false;
    return writesTheSame(firstCalls_.try_emplace(visit.node.id, visit.rewrite).first->second, visit.rewrite);
  }

  // A mask that every layer reads is looked through once.
  bool stretches(ValueId constant, const SizesByIndex& axes) {
    const auto [known, isNew] = stretchable_.try_emplace({constant, textOf(axes)});
    if (isNew) {
      const auto data = model_.constant(constant)->read();
      known->second = data && canStretch(*data, axes);
    }
    return known->second;
  }

  void meetDemands(Visit& visit) {
    const NodeId id = visit.node.id;
    for (auto at = elements_.lower_bound({id, 0}); at != elements_.end() && at->first.first == id; ++at) {
      const int slot = at->first.second;
      auto list = visit.sizes({}, slot);
      for (const auto& [index, size] : at->second) {
        if (!list || index >= std::ssize(*list) || !(*list)[index].expr.constant()) continue;
        const bool isSure = !visit.node.is("Resize") || index < 2;
        visit.addSite(slot, index, *(*list)[index].expr.constant(), size.expr, isSure);
        (*list)[index] = size;
        visit.setSizes({}, slot, *list);
      }
    }
    for (auto at = stretches_.lower_bound({id, 0}); at != stretches_.end() && at->first.first == id; ++at) {
      const int slot = at->first.second;
      if (!visit.axesOf(slot) || !stretches(visit.node.inputs[slot], at->second)) continue;
      const Dims dims = model_.constant(visit.node.inputs[slot])->dims();
      for (const auto& [axis, size] : at->second) {
        visit.addSite(slot, axis, dims[axis], size.expr, dims[axis] == 1);
        visit.rewrite.sites.back().isAxis = true;
        (*visit.inputs[slot].shape)[axis] = {size.expr};
      }
      visit.inputs[slot].elements.reset();
      visit.rewrite.stretches[slot] = at->second;
      visit.changed = true;
    }
  }

  void demandAgreement(Visit& visit, std::vector<InputAxis> axes) {
    std::erase_if(axes, [&](InputAxis at) {
      return !visit.axesOf(at.slot) || at.axis < 0 || at.axis >= std::ssize(*visit.axesOf(at.slot));
    });
    const auto sizeOf = [&](InputAxis at) -> Dim& { return (*visit.inputs[at.slot].shape)[at.axis]; };
    const auto leader = std::ranges::find_if(axes, [&](InputAxis at) { return visit.pass.follows(sizeOf(at).expr); });
    if (leader == axes.end()) return;
    const Expr wanted = sizeOf(*leader).expr;
    const auto number = visit.pass.traced(wanted);
    if (!number || (number == 1 && (isElementwise(visit.node) || visit.node.is("MatMul")))) return;
    for (const InputAxis at : axes) {
      const ValueId input = visit.node.inputs[at.slot];
      if (sizeOf(at).expr.constant() != number || visit.pass.carried.contains(input)) continue;
      const Use reader{visit.node.id, static_cast<int>(at.slot)};
      if (demand(visit.pass, {input, static_cast<int>(at.axis)}, wanted, reader)) sizeOf(at) = {wanted};
    }
  }

  void demandOfOutputs(const Pass& pass, const Shapes& shapes) {
    for (const ValueId id : model_.mainGraph().outputs) {
      const auto stored = model_.value(id).declared.shape.value_or(std::vector<DeclaredDim>{});
      for (int axis = 0; axis < std::ssize(stored); ++axis) {
        const Expr claim = claimOf(stored[axis], original_);
        const auto number = sizeAt(shapes, {id, axis}).constant();
        if (number && pass.follows(claim) && pass.traced(claim) == number) demand(pass, {id, axis}, claim, {});
      }
    }
  }

  // Walks back along the trail of an axis to where its number was made up. True if that is a new demand.
  bool demand(const Pass& pass, Place axis, const Expr& wanted, Use reader) {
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
          if (weight->count() > largestStretched || !canServe(source->second, use.node)) continue;
          isNew |= stretches_[{use.node, use.slot}].emplace(place.index, size).second;
        }
      } else if (const NodeId maker = model_.producer(place.value)) {
        const Node& node = model_.node(maker);
        const auto input = sizeInputOf(node, place.index, original_);
        if (input && holdsNumber(node, *input, number) && canServe(source->second, maker)) {
          return elements_[{maker, input->first}].emplace(input->second, size).second && (hasNewDemands_ = true);
        }
        for (int slot = 0; slot < std::ssize(node.inputs); ++slot) {
          if (node.inputs[slot] && model_.constant(node.inputs[slot])) readers.push_back({maker, slot});
        }
      }
    }
    hasNewDemands_ |= isNew;
    return isNew;
  }

  bool holdsNumber(const Node& node, std::pair<int, int> element, const Expr& number) const {
    const ValueId list = node.input(element.first);
    return list && original_.of(list).element == ElementType::Int64 &&
           sizeAt(original_, {list, element.second, Place::Part::Element}) == number;
  }

  bool canServe(Place source, NodeId node) const { return isInScope(model_, source.value, model_.node(node).graph); }

  const Model& model_;
  const Shapes& original_;
  const Tracing& tracing_;
  Reading reading_;
  std::map<Slot, SizesByIndex> elements_;
  std::map<Slot, SizesByIndex> stretches_;
  std::map<std::pair<ValueId, std::string>, bool> stretchable_;
  std::map<NodeId, Rewrite> firstCalls_;
  bool hasNewDemands_ = false;
  size_t steps_ = 0;
};

bool hasNewConflict(const Shapes& before, const Shapes& after) {
  std::set<NodeId> known;
  for (const Conflict& conflict : before.conflicts()) known.insert(conflict.node);
  return std::ranges::any_of(after.conflicts(),
                             [&](const Conflict& conflict) { return !known.contains(conflict.node); });
}

// `freed` is empty if the reading frees nothing.
Result<Unbaking> tryReading(const ModelPtr& model, const Shapes& symbolic, const Tracing& tracing, Reading reading,
                            const Progress& progress) {
  Follower follower(*model, symbolic, tracing, reading);
  const auto shapes = follower.run(progress);
  if (!shapes) return fail(shapes.error());
  if (!*shapes || hasNewConflict(symbolic, **shapes)) return Unbaking{};
  Unbaking result{.freed = tracing.symbols, .doubts = follower.doubts};
  for (const std::string& still : suspectSymbols(*model, **shapes, tracing.sizes)) result.freed.erase(still);
  for (const NodeId id : follower.order) {
    const auto rewrite = follower.rewrites.find(id);
    if (rewrite == follower.rewrites.end()) continue;
    std::ranges::copy(rewrite->second.sites, std::back_inserter(result.sites));
    result.hasOneReading &= rewrite->second.isSure;
  }
  if (result.freed == tracing.symbols) result.model = withRewrites(model, follower.rewrites);
  return result;
}

}  // namespace
}  // namespace onnxscope::baked

namespace onnxscope {

Result<std::optional<Unbaking>> unbake(const ModelPtr& model, const Shapes& symbolic, const Tracing& tracing,
                                       const Progress& progress) {
  using baked::Reading;
  Tracing wanted = tracing;
  // The second round leaves alone the symbols that weights hold to one size.
  for (int round = 0; round < 2 && !wanted.symbols.empty(); ++round) {
    SymbolSet most;
    for (const Reading reading : {Reading{true, true}, Reading{false, true}, Reading{false, false}}) {
      auto result = baked::tryReading(model, symbolic, wanted, reading, progress);
      if (!result) return fail(result.error());
      if (result->model) {
        result->hasOneReading &= reading.eager;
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

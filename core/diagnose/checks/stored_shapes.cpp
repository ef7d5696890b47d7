#include "core/passes/stored_shapes.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/diagnose/checks/checks.h"
#include "core/diagnose/evidence/buffer_reuse.h"
#include "core/diagnose/evidence/output_axes.h"
#include "core/model/queries.h"
#include "core/ops/ops.h"
#include "core/shapes/equations.h"
#include "core/shapes/stored.h"
#include "core/shapes/usual_sizes.h"

namespace onnxscope {
namespace {

// How a stored shape is untrue.
enum class Staleness : uint8_t { None, ForOtherSizes, Now };

class StoredShapes {
 public:
  explicit StoredShapes(Examination& exam) : exam_(exam), model_(exam.model), staleness_(model_.valueSlots()) {}

  void check() {
    for (const ValueId id : model_.allValues()) {
      const Value& value = model_.value(id);
      if (value.declared.kind != ValueKind::Tensor || !value.declared.shape || isInFunction(model_, value.graph))
        continue;
      if (!describesResult(value) || exam_.explainedOutputs.contains(id)) continue;
      staleness_[id.index] = judge(value);
      if (staleness_[id.index] != Staleness::None) stale_.push_back(id);
    }
    std::optional<Diagnostic> stale = stale_.empty() ? std::nullopt : std::optional(staleShapes());
    if (!mislabelled_.empty()) {
      Diagnostic labels = mislabelledOutputs(exam_, mislabelled_);
      // The repair of the labels refreshes the other shapes too.
      if (stale && stale->severity == Severity::Note) {
        labels.details.push_back(stale->message + " too");
        std::ranges::copy(stale_, std::back_inserter(labels.misdeclared));
        stale.reset();
      }
      exam_.report(std::move(labels));
    }
    if (stale) exam_.report(std::move(*stale));
  }

 private:
  // An input's shape decides, and a runtime gives a Loop's counter and condition whichever rank the body declares.
  bool describesResult(const Value& value) const {
    const Graph& graph = model_.graph(value.graph);
    if (model_.producer(value.id) || !graph.owner) return bool(model_.producer(value.id));
    const auto controls = std::span(graph.inputs).first(std::min<size_t>(graph.inputs.size(), 2));
    return !value.weight && (std::ranges::count(controls, value.id) == 0 || !model_.node(graph.owner).is("Loop"));
  }

  bool isExplained(const Expr& size) const {
    return std::ranges::any_of(size.symbols(),
                               [&](const std::string& symbol) { return exam_.explainedSymbols.contains(symbol); });
  }

  // Sizes that work, and that we did not take from the feeds.
  const Sizes& otherSizes() {
    if (!otherSizes_) otherSizes_ = usualSizes(model_, exam_.symbolic).value_or(Sizes{});
    return *otherSizes_;
  }

  // A decoder's cache may be fed as a buffer with room to spare, and is then rightly longer than it is declared.
  bool isCacheLength(Place axis) const {
    const NodeId producer = model_.producer(axis.value);
    if (!producer || axis.index != 2 || model_.node(producer).opType != "GroupQueryAttention") return false;
    return axis.value == model_.node(producer).output(1) || axis.value == model_.node(producer).output(2);
  }

  // The branches of an If share one declaration, such as "past + length". It holds in the branch that ignores the cache
  // only because the caller then feeds an empty one. A branch also returns an empty tensor for what it does not
  // compute.
  bool isDecidedByCaller(const Expr& claim, ValueId id) const {
    const NodeId owner = model_.isGraphOutput(id) ? model_.graph(model_.value(id).graph).owner : NodeId{};
    const auto isIf = [&](NodeId node) { return node && model_.node(node).is("If"); };
    if (!isIf(owner) && !isIf(model_.producer(id))) return false;
    const auto dims = exam_.shapes().of(id).dims();
    return (dims && elementCount(*dims) == 0) || (!claim.constant() && !claim.asSymbol());
  }

  // An input's axis may itself be named "past + length". On a result, that name still means the sum.
  Expr claimAt(const DeclaredDim& stored, Place axis) const {
    const Expr claim = claimOf(stored, exam_.symbolic);
    if (!claim.asSymbol() || claim == sizeAt(exam_.symbolic, axis)) return claim;
    const Expr stated = statedSize(*exam_.symbolic.findSymbol(*claim.asSymbol()), exam_.symbolic);
    return stated.isKnown() && !stated.constant() ? stated : claim;
  }

  Staleness compare(const Expr& claim, Place axis) {
    if ((!claim.constant() && isCacheLength(axis)) || isDecidedByCaller(claim, axis.value)) return Staleness::None;
    const Expr actual = sizeAt(exam_.symbolic, axis);
    if (claim == actual || isExplained(claim) || isExplained(actual)) return Staleness::None;
    const auto differ = [](std::optional<int64_t> a, std::optional<int64_t> b) { return a && b && a != b; };
    if (differ(claim.constant(), actual.constant())) return Staleness::Now;
    if (exam_.concrete && differ(claim.evaluate(exam_.feedShapes.sizes), sizeAt(*exam_.concrete, axis).constant()))
      return Staleness::Now;
    if (differ(claim.evaluate(otherSizes()), actual.evaluate(otherSizes()))) return Staleness::ForOtherSizes;
    const auto followsInput = actual.asSymbol() && otherSizes().contains(*actual.asSymbol());
    return claim.constant() && followsInput ? Staleness::ForOtherSizes : Staleness::None;
  }

  // A label says only that the axes which carry it are equal.
  Staleness compareLabel(const std::string& label, Place axis) {
    const auto [first, isNew] = labels_.emplace(label, axis);
    if (isNew || !exam_.concrete || model_.uses(axis.value).empty()) return Staleness::None;
    const auto a = sizeAt(*exam_.concrete, first->second).constant();
    const auto b = sizeAt(*exam_.concrete, axis).constant();
    if (!a || !b || a == b || isExplained(sizeAt(exam_.symbolic, axis))) return Staleness::None;
    labelNotes_[axis.value] = fmt::format("{} also names {}, which is {}", label, axisText(model_, first->second), *a);
    return Staleness::Now;
  }

  Staleness judge(const Value& value) {
    const ValueShape& actual = exam_.shapes().of(value.id);
    const std::vector<DeclaredDim>& stored = *value.declared.shape;
    if (!actual.shape || actual.declared) return Staleness::None;
    if (actual.shape->size() != stored.size()) return Staleness::Now;
    Staleness worst = Staleness::None;
    for (int axis = 0; axis < std::ssize(stored); ++axis) {
      const Expr claim = claimAt(stored[axis], {value.id, axis});
      if (!claim.isKnown() && stored[axis].name.empty()) continue;
      const Staleness staleness =
          claim.isKnown() ? compare(claim, {value.id, axis}) : compareLabel(stored[axis].name, {value.id, axis});
      if (staleness != Staleness::None && claim.asSymbol() && value.graph == model_.mainGraph().id &&
          model_.isGraphOutput(value.id)) {
        noteMisdeclared({{value.id, axis}, exam_.symbolic.findSymbol(*claim.asSymbol()), staleness == Staleness::Now});
      } else {
        worst = std::max(worst, staleness);
      }
    }
    return worst;
  }

  void noteMisdeclared(const MisdeclaredAxis& wrong) {
    if (isOnlyMislabelled(exam_, wrong, otherSizes())) {
      mislabelled_.push_back(wrong);
    } else if (!exam_.explainedSymbols.contains(wrong.symbol->identifier)) {
      exam_.explainedSymbols.insert(wrong.symbol->identifier);
      exam_.report(wrongOutputSize(exam_, wrong));
    }
  }

  // A Shape node of which only the sizes that never change are used does no harm.
  bool readsChangingSize(const Node& node) const {
    return node.output(0) &&
           (model_.isGraphOutput(node.output(0)) || std::ranges::any_of(model_.uses(node.output(0)), [&](Use use) {
              const Node& reader = model_.node(use.node);
              if (!(reader.is("Gather") || reader.is("Slice")) || !reader.output(0)) return true;
              const auto& picked = exam_.symbolic.of(reader.output(0)).elements;
              return !picked || std::ranges::any_of(*picked, [](const Dim& size) { return !size.expr.constant(); });
            }));
  }

  bool looksStatic(ValueId id) const {
    const auto& inferred = exam_.symbolic.of(id).shape;
    const auto& stored = model_.value(id).declared.shape;
    if (!inferred) return false;
    for (size_t axis = 0; axis < inferred->size(); ++axis) {
      const bool isStored = stored && stored->size() == inferred->size() && (*stored)[axis].size >= 0;
      if (!isStored && !(*inferred)[axis].expr.constant()) return false;
    }
    return true;
  }

  // The runtime infers on from stored shapes, and replaces a Shape node by its value once all sizes seem known.
  // Returns such a node, and the stale value that misleads it.
  std::pair<NodeId, ValueId> findFoldedShape() const {
    std::vector<bool> isStatic(model_.valueSlots());
    std::vector<ValueId> misledBy(model_.valueSlots());
    for (const ValueId id : model_.allValues()) isStatic[id.index] = looksStatic(id);
    for (const ValueId id : stale_) misledBy[id.index] = id;
    for (const GraphId graph : model_.allGraphs()) {
      for (const NodeId id : model_.sortedNodes(graph)) {
        const Node& node = model_.node(id);
        ValueId origin;
        bool allStatic = true;
        for (const ValueId input : node.inputs) {
          if (input) allStatic &= isStatic[input.index];
          if (input && !origin) origin = misledBy[input.index];
        }
        if (!allStatic || !origin) continue;
        if (ops::has(node, ops::ReadsOnlyShape) && readsChangingSize(node)) return {id, origin};
        for (const ValueId output : node.outputs) {
          if (!output || exam_.symbolic.of(output).dims() || isStatic[output.index]) continue;
          isStatic[output.index] = true;
          misledBy[output.index] = origin;
        }
      }
    }
    return {};
  }

  Cause staleCause(ValueId id) const {
    const Value& value = model_.value(id);
    const bool showsFeeds = exam_.concrete && staleness_[id.index] == Staleness::Now;
    return valueCause(
        model_, id,
        fmt::format("the file stores {} as {}, but it is {}", value.name, declaredTypeText(value.declared),
                    shapeText((showsFeeds ? exam_.shapes() : exam_.symbolic).of(id))));
  }

  Diagnostic staleShapes() {
    std::ranges::stable_sort(stale_, std::greater(), [&](ValueId id) { return staleness_[id.index]; });
    Diagnostic found{.code = codes::staleShape,
                     .severity = Severity::Note,
                     .message = counted(std::ssize(stale_), "stored shape is", "stored shapes are") + " out of date",
                     .value = stale_.front(),
                     .fixes = {Fix::certain(correctStoredShapes())},
                     .misdeclared = stale_};
    const bool isStaleNow = staleness_[stale_.front().index] == Staleness::Now;
    const auto [reader, origin] = findFoldedShape();
    if (reader) {
      const bool harms = exam_.runtime.trustsStoredShapes && staleness_[origin.index] == Staleness::Now;
      found.severity = harms ? Severity::Error : Severity::Warning;
      found.details = {found.message};
      found.message = "a runtime that trusts the file replaces it with an out-of-date constant";
      found.node = reader;
      found.value = origin;
    } else if (const auto clash = isStaleNow ? findBufferClash(exam_) : std::nullopt) {
      const auto culprit =
          std::ranges::find_if(stale_, [&](ValueId id) { return id == clash->later || id == clash->earlier; });
      if (culprit != stale_.end()) {
        found.severity = Severity::Error;
        found.details = {clashText(exam_, *clash)};
        found.value = *culprit;
      }
    }
    found.causes.push_back(staleCause(found.value));
    if (labelNotes_.contains(found.value)) found.causes.back().details = {labelNotes_.at(found.value)};
    if (found.value != stale_.front()) found.causes.push_back(staleCause(stale_.front()));
    if (reader)
      found.causes.push_back(
          nodeCause(model_, reader, nodeText(model_, reader) + " takes its result from the stored shape"));
    found.advice.emplace_back("after changing an input's shape, clear graph.value_info before inferring shapes again");
    return found;
  }

  Examination& exam_;
  const Model& model_;
  std::vector<Staleness> staleness_;
  std::vector<ValueId> stale_;
  std::vector<MisdeclaredAxis> mislabelled_;
  std::map<std::string, Place> labels_;
  std::map<ValueId, std::string> labelNotes_;
  std::optional<Sizes> otherSizes_;
};

}  // namespace

void checkStoredShapes(Examination& exam) { StoredShapes(exam).check(); }

}  // namespace onnxscope

#include <algorithm>
#include <future>

#include "core/base/cancelling.h"
#include "core/base/guarded.h"
#include "core/base/text.h"
#include "core/diff/findings.h"
#include "core/shapes/infer.h"

namespace onnxscope::diff {
namespace {

// The inferred shapes of both models. Symbols may have other names, so sizes are compared at one large size for each,
// which is the same on paired input axes.
class ShapePairs {
 public:
  ShapePairs(const ModelDiff& diff, const Progress& progress) {
    const Progress quiet = quietly(progress);
    auto ofBefore = std::async(std::launch::async, [&] { return inferShapes(*diff.before, {}, quiet); });
    after_ = orThrow(inferShapes(*diff.after, {}, quiet));
    before_ = orThrow(ofBefore.get());
    std::map<Place, int64_t> sizeOfAxis;
    for (const Symbol& symbol : before_->symbols()) {
      if (symbol.axes.empty()) continue;
      const int64_t size = 1009 + 64 * std::ssize(sizesBefore_);
      sizesBefore_[symbol.identifier] = size;
      for (const Place& axis : symbol.axes) sizeOfAxis[{diff.matching.values.after(axis.value), axis.index}] = size;
    }
    for (const Symbol& symbol : after_->symbols())
      if (!symbol.axes.empty())
        sizesAfter_[symbol.identifier] = sizeOfAxis.try_emplace(symbol.axes.front(), 997).first->second;
  }

  // What is not known on both sides does not differ.
  bool differ(ValueId before, ValueId after) const {
    const ValueShape& was = before_->of(before);
    const ValueShape& is = after_->of(after);
    if (was.element != is.element && was.element != ElementType::Undefined && is.element != ElementType::Undefined)
      return true;
    return was.shape && is.shape && !std::ranges::equal(*was.shape, *is.shape, [&](const Dim& a, const Dim& b) {
             const auto sizeBefore = a.expr.evaluate(sizesBefore_);
             const auto sizeAfter = b.expr.evaluate(sizesAfter_);
             return !sizeBefore || !sizeAfter || sizeBefore == sizeAfter;
           });
  }

  bool areKnown(ValueId before, ValueId after) const {
    return before_->of(before).isComplete() && after_->of(after).isComplete();
  }
  std::string textBefore(ValueId id) const { return textOf(before_->of(id)); }
  std::string textAfter(ValueId id) const { return textOf(after_->of(id)); }

 private:
  static std::string textOf(const ValueShape& shape) {
    return fmt::format("{} {}", typeName(shape.element), shapeText(shape));
  }

  ShapesPtr before_;
  ShapesPtr after_;
  Sizes sizesBefore_;
  Sizes sizesAfter_;
};

bool contradict(const DeclaredType& a, const DeclaredType& b) {
  if (a.kind == ValueKind::Unknown || b.kind == ValueKind::Unknown) return false;
  if (a.element != b.element) return true;
  return a.shape && b.shape && !std::ranges::equal(*a.shape, *b.shape, [](const DeclaredDim& x, const DeclaredDim& y) {
           return !x.size || !y.size || x.size == y.size;
         });
}

}  // namespace

void compareShapes(ModelDiff& diff, const Progress& progress) {
  const Model& before = *diff.before;
  const Model& after = *diff.after;
  std::vector<ValueId> inner;
  for (const ValueId id : after.allValues())
    if (after.producer(id) && diff.matching.values.before(id)) inner.push_back(id);
  const auto declaredBefore = [&](ValueId id) -> const DeclaredType& {
    return before.value(diff.matching.values.before(id)).declared;
  };
  const auto isContradicted = [&](ValueId id) {
    return !diff.matching.outputs.before(id) && contradict(declaredBefore(id), after.value(id).declared);
  };
  const auto storedOnce = std::ranges::count_if(inner, [&](ValueId id) {
    return (declaredBefore(id).kind == ValueKind::Unknown) != (after.value(id).declared.kind == ValueKind::Unknown);
  });
  if (storedOnce > 0)
    diff.notes.push_back(fmt::format("Only one file stores the shape of {}.", counted(storedOnce, "tensor")));
  if (diff.changes.empty() && std::ranges::none_of(inner, isContradicted)) return;

  progress.report("Comparing shapes");
  const ShapePairs shapes(diff, progress);
  for (ModelChange& change : diff.changes) {
    if (!change.inBefore.node || !change.inAfter.node) continue;
    const ValueId was = before.node(change.inBefore.node).output(0);
    const ValueId is = after.node(change.inAfter.node).output(0);
    if (!was || !is || !shapes.differ(was, is)) continue;
    change.shapeWas = shapes.textBefore(was);
    change.shapeIs = shapes.textAfter(is);
  }
  const bool isOtherwiseEqual = diff.changes.empty();
  int64_t reshaped = 0;
  for (const ValueId id : inner) {
    const ValueId former = diff.matching.values.before(id);
    if (shapes.differ(former, id)) {
      ++reshaped;
    } else if (isContradicted(id) && (isOtherwiseEqual || shapes.areKnown(former, id))) {
      // Runtimes trust a stored shape, so one that differs for no reason is a change.
      diff.changes.push_back({.kind = ModelChange::Kind::Attribute,
                              .inBefore = {before.producer(former), former},
                              .inAfter = {after.producer(id), id},
                              .subject = "stored shape of " + after.value(id).name,
                              .was = declaredTypeText(declaredBefore(id)),
                              .is = declaredTypeText(after.value(id).declared)});
    }
  }
  if (reshaped > 0)
    diff.notes.push_back(
        fmt::format("As a result, {} another shape or type.", counted(reshaped, "tensor has", "tensors have")));
}

}  // namespace onnxscope::diff

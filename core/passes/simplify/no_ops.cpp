#include <algorithm>

#include "core/ops/conversions.h"
#include "core/passes/simplify/rules.h"

// Rules for nodes that hand on one of their inputs as it is.
namespace onnxscope::rewrite {
namespace {

using Test = std::function<bool(const Site&)>;

Rule noOp(const Pattern& pattern, const Pattern& passed, Test holds) {
  return {.title = "Remove a node that changes nothing",
          .pattern = pattern,
          .rewrite = [=](Site& site) -> Replacement {
            if (!holds(site)) return refusal("it may change its input");
            return site[passed];
          },
          .allowsOtherReaders = true};
}

bool always(const Site&) { return true; }

bool keepsShapeOf(const Site& site, ValueId input) { return haveSameShape(site.rewriter, input, site.root.output(0)); }
bool keepsShape(const Site& site) { return keepsShapeOf(site, site.root.input(0)); }

bool keepsType(const Site& site) {
  const ElementType from = site.rewriter.shape(site.root.input(0)).element;
  return from != ElementType::Undefined && ops::castTarget(site.root) == from;
}

bool keepsOrderOfAxes(const Site& site) {
  const std::optional<Dims> order = site.root.intsAttribute("perm");
  return order && !order->empty() ? std::ranges::is_sorted(*order) : rankOf(site.rewriter, site.root.input(0)) == 1;
}

bool slicesEverything(const Site& site) {
  const std::optional<Dims> steps = listOf(site.rewriter, site.root, "steps", 4, Dims());
  return keepsShape(site) && steps && std::ranges::all_of(*steps, [](int64_t step) { return step > 0; });
}

bool padsNothing(const Site& site) {
  const std::optional<Dims> pads = listOf(site.rewriter, site.root, "pads", 1);
  return pads && std::ranges::all_of(*pads, [](int64_t pad) { return pad == 0; });
}

bool dropsNothing(const Site& site) {
  const ValueId training = site.root.input(2);
  return !site.rewriter.isRead(site.root.output(1)) && (!training || isFilledWith(site.rewriter, training, 0));
}

// x + 0 and the like, where the constant does not enlarge x.
Rule neutralElement(const std::function<Pattern(const Pattern&, const Pattern&)>& formula, double neutral) {
  const Pattern x = any();
  const Pattern constant = anyConstant();
  return noOp(formula(x, constant), x, [=](const Site& site) {
    const bool isScalar = site.rewriter.constant(site[constant])->dims().empty();
    return (isScalar || keepsShapeOf(site, site[x])) && isFilledWith(site.rewriter, site[constant], neutral);
  });
}

// Where(true, x, y) is x, unless the others enlarge it.
Rule decidedChoice(bool condition) {
  const Pattern flags = anyConstant();
  const Pattern chosen = any();
  return noOp(condition ? op("Where", {flags, chosen}) : op("Where", {flags, any(), chosen}), chosen,
              [=](const Site& site) {
                return keepsShapeOf(site, site[chosen]) && isFilledWith(site.rewriter, site[flags], condition);
              });
}

// Whether the node's output would have the same shape with `narrow` in place of one of its inputs.
bool broadcastsAlike(const Site& site, size_t slot, ValueId narrow) {
  const auto output = axesOf(site.rewriter, site.root.output(0));
  if (!output) return false;
  std::vector<bool> isGiven(output->size());
  for (size_t i = 0; i < site.root.inputs.size(); ++i) {
    const auto axes = axesOf(site.rewriter, i == slot ? narrow : site.root.inputs[i]);
    if (!axes || axes->size() > output->size()) return false;
    const size_t first = output->size() - axes->size();
    for (size_t axis = 0; axis < axes->size(); ++axis)
      if (areEqual((*axes)[axis], (*output)[first + axis])) isGiven[first + axis] = true;
  }
  return std::ranges::count(isGiven, false) == 0;
}

// An Expand before an operator that broadcasts anyway.
Rule needlessExpand() {
  const Pattern reader = op("Add") | op("Sub") | op("Mul") | op("Div") | op("And") | op("Or") | op("Equal") |
                         op("Less") | op("Greater") | op("Where");
  return {"Remove an Expand that broadcasting makes needless", reader, [](Site& site) -> Replacement {
            for (size_t slot = 0; slot < site.root.inputs.size(); ++slot) {
              const ValueId wide = site.root.inputs[slot];
              const Node* expand = site.rewriter.producer(wide);
              if (!expand || !expand->is("Expand") || !broadcastsAlike(site, slot, expand->input(0))) continue;
              site.rewriter.setInput({site.root.id, static_cast<int>(slot)}, expand->input(0));
              site.rewriter.prune(wide);
              return rewired;
            }
            return refusal("it reads no such Expand");
          }};
}

}  // namespace

Rules noOpRules() {
  const Pattern x = any();
  const auto either = [&](std::initializer_list<const char*> operators) {
    std::optional<Pattern> pattern;
    for (const char* name : operators) pattern = pattern ? *pattern | op(name, {x}) : op(name, {x});
    return *pattern;
  };
  const Pattern rectified = op("Relu");
  return {
      noOp(op("Identity", {x}), x, always),
      noOp(op("Not", {op("Not", {x})}) | op("Neg", {op("Neg", {x})}), x, always),
      noOp(op("Relu", {rectified}), rectified, always),
      noOp(either({"Reshape", "Flatten", "Squeeze", "Expand", "Tile"}), x, keepsShape),
      noOp(either({"Concat", "Sum", "Mean", "Min", "Max"}), x,
           [](const Site& site) { return site.root.inputs.size() == 1; }),
      noOp(op("Split", {x}), x, [](const Site& site) { return site.root.outputs.size() == 1; }),
      noOp(op("Cast", {x}), x, keepsType),
      noOp(op("Transpose", {x}), x, keepsOrderOfAxes),
      noOp(op("Slice", {x}), x, slicesEverything),
      noOp(op("Pad", {x}), x, padsNothing),
      noOp(op("Dropout", {x}), x, dropsNothing),
      neutralElement([](const Pattern& a, const Pattern& b) { return (a + b) | (a - b); }, 0),
      neutralElement([](const Pattern& a, const Pattern& b) { return a * b | a / b | op("Pow", {a, b}); }, 1),
      neutralElement([](const Pattern& a, const Pattern& b) { return op("And", {a, b}) | op("And", {b, a}); }, 1),
      neutralElement([](const Pattern& a, const Pattern& b) { return op("Or", {a, b}) | op("Or", {b, a}); }, 0),
      decidedChoice(true),
      decidedChoice(false),
      needlessExpand(),
  };
}

}  // namespace onnxscope::rewrite

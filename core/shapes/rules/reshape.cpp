#include <algorithm>

#include "core/shapes/engine/engine.h"
#include "core/shapes/rules/rules.h"

// Reshape, in whose target a 0 copies an axis and a -1 takes what is left, even when the graph computed them.
namespace onnxscope::shapes {
namespace {

constexpr const char* negativeTarget =
    "{} is no shape to reshape to: only one entry may be negative, and it must be -1";

// A Reshape with its 0s read, and with the sizes that the two sides share set apart.
struct Reshaping {
  Axes input;
  Shape target;
  Shape output;
  int free = -1;  // Where the -1 is.
  Shape shared;
  Shape inputRest;
  Shape outputRest;
  std::vector<int> risky;      // Computed entries that come to 0 only with empty tensors. They are assumed not to.
  std::vector<int> maybeFree;  // Computed entries that may come to -1.
  bool copies = false;         // A 0 does copy an axis.
};

// Whether the size is 0 only when the tensor is empty, or one of the model's inputs is.
bool isZeroOnlyWhenEmpty(Op& op, const Expr& size, Axes tensor) {
  if (size.asSymbol() || exactQuotient(productOf(tensor), size).isKnown()) return true;
  Facts filled(&op.engine().facts());
  for (std::string& symbol : size.symbols()) filled.assume(isAtLeast(Expr::symbol(std::move(symbol)), 1));
  return filled.decide(isAtLeast(size, 1)) == Truth::Yes;
}

void readComputedEntry(Op& op, Reshaping& r, int i, bool allowZero) {
  Dim& size = r.output[i];
  const auto isEntry = [&](const Dim& axis) { return axis.expr == size.expr; };
  if (std::ranges::none_of(r.input, isEntry) && !op.isSurelyAtLeast(size, 0)) r.maybeFree.push_back(i);
  const bool inRange = i < r.input.size();
  if (allowZero || (inRange && isEntry(r.input[i]))) return;
  const bool mayAssume = op.engine().mayAssume();
  const bool staysAsItIs =
      !inRange || op.isSurelyAtLeast(size, 1) || (mayAssume && isZeroOnlyWhenEmpty(op, size, r.input));
  const Expr exact = staysAsItIs ? Expr() : select(op.simplify(isEqual(size, 0)), r.input[i], size);
  if (!exact.isKnown() && (staysAsItIs || mayAssume)) return r.risky.push_back(i);
  size = op.derive(exact, {size});
}

// Only one entry can be -1, so each is worked out from the others as they are written.
void readComputedFreeEntries(Op& op, Reshaping& r) {
  const Shape written = r.output;
  Condition isTaken = conditionOf(r.free < 0 ? Truth::No : Truth::Yes);
  for (const int i : r.maybeFree) {
    const Dim& entry = r.target[i];
    op.require(isAtLeast(entry, -1) && implies(isTaken, isAtLeast(entry, 0)), Demand::Minimum, {entry}, negativeTarget,
               r.target);
    const Condition isFree = op.simplify(isEqual(entry, -1));
    if (r.free >= 0 || truthOf(isFree) == Truth::No) continue;
    isTaken = isTaken || isFree;
    const Expr rest = op.hasRank(0) ? floorDiv(productOf(r.input), productOf(Axes(written).without(i))) : Expr();
    r.output[i] = op.derive(select(isFree, rest, written[i]), {entry});
  }
}

void readEntry(Op& op, Reshaping& r, int i, bool allowZero) {
  Dim& size = r.output[i];
  const bool inRange = i < r.input.size();
  if (size.expr == -1 && r.free < 0) {
    r.free = i;
  } else if (size.expr.constant().value_or(0) < 0) {
    op.fail(Demand::Other, r.target, negativeTarget, r.target);
  } else if (size.expr == 0 && !allowZero) {
    if (!inRange && op.hasRank(0)) {
      op.fail(Demand::ElementCount, join({r.input, r.target}),
              "cannot reshape {} to {}: a 0 means \"copy this axis\", and the input has no axis {}", r.input, r.target,
              i);
    }
    size = inRange ? op.derive(r.input[i], {r.input[i], size}) : Dim{};
    r.copies = r.copies || size.expr != 0;
  } else if (!size.expr.isKnown()) {
    size = op.orFromData(size);
  } else if (size.expr.term()) {
    readComputedEntry(op, r, i, allowZero);
  }
}

void cancelShared(Reshaping& r) {
  r.inputRest = r.input.copy();
  for (int i = 0; i < std::ssize(r.output); ++i) {
    if (i == r.free) continue;
    const Dim& size = r.output[i];
    // A copied axis is the same size even where that is unknown.
    const bool copied = r.target[i].expr == 0 && !size.expr.isKnown();
    const auto twin = std::find_if(r.inputRest.begin(), r.inputRest.end(), [&](const Dim& dim) {
      return (size.expr.term() || copied) && dim.expr == size.expr;
    });
    (twin == r.inputRest.end() ? r.outputRest : r.shared).push_back(size);
    if (twin != r.inputRest.end()) r.inputRest.erase(twin);
  }
}

void requireOfReshape(Op& op, const Reshaping& r, const Condition& condition, Demand demand = Demand::ElementCount) {
  if (!condition.term()) return;
  const Shape operands = join({r.input, r.target});
  if (r.free < 0) {
    // Only an empty input would fit if the 0 were a size.
    const char* hint = r.copies && productOf(r.input) == 0 ? "; a 0 in the shape means \"copy this axis\"" : "";
    op.require(condition, demand, operands, "cannot reshape {} to {}: {} elements do not fit a shape of {}{}", r.input,
               r.target, productOf(r.input), productOf(r.output), hint);
  } else if (const Expr part = productOf(Axes(r.output).without(r.free)); part == 0) {
    op.require(condition, demand, operands, "cannot reshape {} to {}: beside an empty axis, -1 could be any size",
               r.input, r.target);
  } else {
    op.require(condition, demand, operands, "cannot reshape {} to {}: {} elements do not divide by {}", r.input,
               r.target, productOf(r.input), part);
  }
}

Shape riskyEntries(const Reshaping& r) {
  Shape entries;
  for (const int i : r.risky) entries.push_back(r.output[i]);
  return entries;
}

// When a computed entry is 0 the input is empty, so the output must be empty still with another axis copied there.
void requireEmptyInputFits(Op& op, const Reshaping& r) {
  for (const int i : r.risky) {
    const Expr& entry = r.target[i].expr;
    const Condition filled = !isEqual(entry, 0);
    if (op.decide(filled) == Truth::Yes) continue;
    if (i >= r.input.size()) requireOfReshape(op, r, filled, Demand::Minimum);
    if (i >= r.input.size() || !exactQuotient(productOf(r.input), entry).isKnown()) continue;
    Shape actual = r.output;
    for (const int j : r.risky) {
      if (r.target[j].expr == entry) actual[j] = j < r.input.size() ? r.input[j] : Dim{1};
    }
    requireOfReshape(op, r, unlessEmpty(filled, isEmpty(actual)), Demand::Minimum);
  }
}

// Beside an empty axis, the -1 could be any size. A computed 0 is harmless only where it copies an axis that is filled.
void requireNoEmptyAxis(Op& op, const Reshaping& r) {
  for (int i = 0; i < std::ssize(r.output); ++i) {
    if (i == r.free) continue;
    Condition filled = isAtLeast(r.output[i], 1);
    if (i < r.input.size() && std::count(r.risky.begin(), r.risky.end(), i))
      filled = filled || isAtLeast(r.input[i], 1);
    requireOfReshape(op, r, filled, Demand::Minimum);
  }
}

// With allowzero, newer versions of ONNX Runtime work the -1 out from the axes that are not empty.
void assumeNoEmptyAxis(Op& op, const Reshaping& r) {
  op.demandOnlyAs(Caveat::OlderOnnxRuntime);
  requireNoEmptyAxis(op, r);
  op.demandOnlyAs(Caveat::None);
  for (const Dim& size : Axes(r.output).without(r.free)) op.assume(isAtLeast(size, 1));
}

void assumeNothingIsCopied(Op& op, const Reshaping& r) {
  for (const int i : r.risky) {
    const Condition copiesZero = i < r.input.size() ? isEqual(r.input[i], 0) : conditionOf(Truth::No);
    const Condition filled = !isEqual(r.target[i], 0);
    op.assume(isKnown(copiesZero) ? op.simplify(filled || copiesZero) : filled);
  }
}

}  // namespace

void reshape(Op& op) {
  const auto target = op.list("shape", 1);
  if (!target) Op::giveUp("lacks its shape");
  Reshaping r{op.hasRank(0) ? op.shape(0) : Axes(), *target, *target};
  const bool allowZero = op.integer("allowzero", 0);
  for (int i = 0; i < std::ssize(r.output); ++i) readEntry(op, r, i, allowZero);
  readComputedFreeEntries(op, r);
  if (!op.hasRank(0)) {
    assumeNothingIsCopied(op, r);
    return op.setShape(r.free < 0 ? r.output : Axes(r.output).with(r.free, {}));
  }

  cancelShared(r);
  const Expr count = productOf(r.inputRest);
  const Expr taken = productOf(r.outputRest);
  const Condition fits = r.free < 0 ? isEqual(count, taken) : isMultiple(count, taken);
  if (r.free < 0) {
    if (fits.term()) requireOfReshape(op, r, unlessEmpty(fits, isEmpty(join({r.shared, riskyEntries(r)}))));
    requireEmptyInputFits(op, r);
  } else {
    allowZero ? assumeNoEmptyAxis(op, r) : requireNoEmptyAxis(op, r);
    if (fits.term()) requireOfReshape(op, r, unlessEmpty(fits, isEmpty(riskyEntries(r))));
    r.output[r.free] = op.derive(floorDiv(count, taken), join({r.inputRest, r.outputRest, {r.target[r.free]}}));
  }
  assumeNothingIsCopied(op, r);
  setShapeKeepingOrder(op, std::move(r.output));
}

}  // namespace onnxscope::shapes

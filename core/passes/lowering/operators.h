#pragma once

#include "core/passes/lowering/builder.h"

// The words that formulas are written in. Each adds a node or a few, whatever the opset.
namespace onnxscope::lowering {

// A Var, or a number that takes the type of the Var beside it.
struct VarOrNumber {
  VarOrNumber(Var value) : var(value) {}
  VarOrNumber(double value) : number(value) {}

  Var beside(const Var& other) const { return var ? var : other.builder->number(number, other.type); }

  Var var;
  double number = 0;
};

// An empty Var adds nothing, as a bias that is left out.
Var operator+(Var a, VarOrNumber b);
Var operator-(Var a, VarOrNumber b);
Var operator-(double a, Var b);
Var operator*(Var a, VarOrNumber b);
Var operator/(Var a, VarOrNumber b);
Var operator/(double a, Var b);

Var less(Var a, VarOrNumber b);
Var greater(Var a, VarOrNumber b);
Var equal(Var a, VarOrNumber b);
Var both(Var a, Var b);
Var either(Var a, Var b);
Var negated(Var condition);
// At least one of the two is a Var.
Var where(Var condition, VarOrNumber then, VarOrNumber otherwise);

// A standard operator of one input.
Var unary(std::string opType, Var x, std::vector<Attribute> attributes = {});
Var matMul(Var a, Var b);
Var clip(Var x, double low, double high);
Var softmaxOfLastAxis(Var x);
Var reduce(std::string opType, Var x, const Dims& axes, bool keepsAxes = true);
// An empty Var stays empty.
Var cast(Var x, ElementType to);
// float32 in place of a narrower floating type, in which sums and squares overflow.
Var widened(Var x);

Var reshape(Var x, const Dims& dims);
Var transpose(Var x, const Dims& order);
Var unsqueeze(Var x, const Dims& axes);
Var concat(const Vars& parts, int64_t axis);
Var gather(Var x, Var indices, int64_t axis = 0);
// The indices are broadcast to the shape of `x`, but for `axis`.
Var gatherAlong(Var x, Var indices, int64_t axis);
Var expand(Var x, Var shape);
Var slice(Var x, int64_t axis, int64_t start, int64_t end, int64_t step = 1);
// The bounds are int64 scalars.
Var slice(Var x, int64_t axis, Var start, Var end);

Var shapeOf(Var x);
// As an int64 scalar.
Var sizeOf(Var x, int64_t axis);
// 0, 1, … up to an int64 scalar.
Var range(Var end);
// The numbers from `first` up to `end`.
Dims countingFrom(int64_t first, int64_t end);

// These know only the values that the model had before, and refuse what inference did not find.
int64_t knownRank(Var x);
int64_t knownSize(Var x, int64_t axis);
// The axis, counted from the front.
int64_t knownAxis(Var x, int64_t axis);
Tensor knownValues(Var x);
// These say false where they do not know.
bool hasOneElement(Var x);
bool haveSameSize(Var a, int64_t axisOfA, Var b, int64_t axisOfB);

// Bool, or an integer type of up to 16 bits.
bool isSmallInteger(ElementType type);

}  // namespace onnxscope::lowering

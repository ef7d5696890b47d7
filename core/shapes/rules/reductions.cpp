#include <algorithm>

#include "core/shapes/rules/rules.h"

namespace onnxscope::shapes {
namespace {

using enum ElementType;

// No axes means all of them.
void reduceOver(Op& op, const std::vector<int>& axes) {
  const Axes x = op.shape(0);
  Shape shape;
  for (int i = 0; i < x.size(); ++i) {
    if (!axes.empty() && !std::count(axes.begin(), axes.end(), i)) {
      shape.push_back(x[i]);
    } else if (op.integer("keepdims", 1)) {
      shape.push_back({1});
    }
  }
  op.setShape(std::move(shape));
}

void reduce(Op& op) {
  const Axes x = op.shape(0);
  const Shape axes = op.list("axes", 1).value_or(Shape());
  if (axes.empty() && op.integer("noop_with_empty_axes", 0)) return op.copyShape(0);
  if (!Axes(axes).numbers() && op.integer("keepdims", 1)) op.setShape(Shape(x.size()));
  reduceOver(op, op.axes(axes, x.size()));
}

template <Expr (*combine)(const Expr&, const Expr&)>
void reduceWithValue(Op& op) {
  reduce(op);
  const auto& elements = op.in(0).elements;
  if (!elements || elements->empty() || productOf(*op.out().shape) != 1) return;
  Expr result = elements->front();
  for (const Dim& element : Axes(*elements).from(1)) result = combine(result, element);
  if (!overflows(result, op.type(0))) op.out().elements = Shape{op.derive(result, *elements)};
}

void argReduce(Op& op) {
  op.setType(Int64);
  reduceOver(op, {op.axis(op.integer("axis", 0), op.shape(0).size())});
}

void loss(Op& op) {
  op.copyShape(0, 1);
  if (op.text("reduction", "mean") != "none") op.setShape({});
  const Shape each =
      op.same(op.shapeOfAtLeast(0, 2).without(1), op.shape(1), "the scores without their classes and the labels");
  if (!op.out().shape) op.setShape(each);
}

}  // namespace

Family reductionRules() {
  return {
      {"ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMean ReduceSumSquare", reduce},
      {"ReduceSum", reduceWithValue<onnxscope::operator+ >},
      {"ReduceProd", reduceWithValue<onnxscope::operator*>},
      {"ReduceMin", reduceWithValue<minimum>},
      {"ReduceMax", reduceWithValue<maximum>},
      {"ArgMax ArgMin", argReduce},
      {"NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss", loss},
  };
}

}  // namespace onnxscope::shapes

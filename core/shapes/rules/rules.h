#pragma once

#include "core/shapes/engine/op.h"

namespace onnxscope::shapes {

// States an operator's contract: what it demands of its inputs, and what its outputs are.
using Rule = void (*)(Op&);

// Null for an operator that has none.
Rule findRule(std::string_view domain, std::string_view opType);

struct RuleEntry {
  std::string_view operators;  // As core/ops/operator_names.h reads them.
  Rule rule;
};
using Family = std::vector<RuleEntry>;

Family arithmeticRules();
Family attentionRules();
Family controlFlowRules();
Family convolutionRules();
Family decodingRules();
Family elementwiseRules();
Family generatorRules();
Family imageRules();
Family indexingRules();
Family joiningRules();
Family machineLearningRules();
Family matrixRules();
Family normalizationRules();
Family recurrentRules();
Family reductionRules();
Family reshapingRules();
Family sequenceRules();
Family signalRules();
Family slicingRules();
Family statefulRules();
Family textRules();

// Shared between families.

inline void likeInput(Op& op) { op.copyShape(0); }

template <ElementType type, Rule rule = likeInput>
void giving(Op& op) {
  op.setType(type);
  rule(op);
}

template <int input, Rule rule = likeInput>
void typedLike(Op& op) {
  op.setType(op.type(input));
  rule(op);
}

// The first output takes the shape to which the inputs broadcast.
void broadcastInputs(Op& op, std::span<const int> inputs);

template <int... inputs>
void broadcasting(Op& op) {
  broadcastInputs(op, std::initializer_list<int>{inputs...});
}

// [batch, heads, length, head size], from that or from [batch, length, heads * head size].
Shape byHeads(Op& op, int input, const char* headsAttribute);

void reshape(Op& op);
// For an operator whose output has its input's elements in the same order.
void setShapeKeepingOrder(Op& op, Shape shape);

// That the parts make up the axis.
void requireSum(Op& op, Axes x, int axis, const Shape& parts);
// The sizes that a short input lists, with a symbol for each that the data decides.
Shape sizesIn(Op& op, int input);

// What a value is known to be when it is one of the two. `size` makes one axis or element of two that differ.
Known merge(Op& op, const Known& a, const Known& b, const std::function<Dim(const Dim&, const Dim&)>& size);

// Whether it is a number that an int32 tensor cannot hold. Sizes are taken to fit.
bool overflows(const Expr& element, ElementType type);
// Gives an output of small, known shape its elements, each picked by its position.
void fillElements(Op& op, const std::function<Dim(const Dims& position)>& pick, int output = 0);
// The element of an input that has them, with broadcasting.
const Dim& elementAt(const Known& tensor, const Dims& position);
// From the elements where there are no better ones.
std::optional<Extremes> extremesOf(Op& op, int input);
// For an operator that repeats or reorders all its input's elements.
void keepExtremes(Op& op);

}  // namespace onnxscope::shapes

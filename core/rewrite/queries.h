#pragma once

#include "core/rewrite/rewriter.h"

// What rules often ask of a graph. Each answer is nothing, or false, where it is not known for certain.
namespace onnxscope::rewrite {

std::optional<int> rankOf(const Rewriter& rewriter, ValueId value);
// The size of each axis. One that is unknown is an unknown expression.
std::optional<std::vector<Expr>> axesOf(const Rewriter& rewriter, ValueId value);
bool areEqual(const Expr& a, const Expr& b);
bool areAllEqual(const std::optional<std::vector<Dim>>& a, const std::optional<std::vector<Dim>>& b);
bool haveSameShape(const Rewriter& rewriter, ValueId a, ValueId b);

// For two Transpose nodes that state their order.
bool undoesTranspose(const Node& later, const Node& earlier);

// The values of a small tensor that follow from constants alone.
std::optional<Dims> knownIntegers(const ValueShape& shape);
// The data of a constant of up to 65,536 elements.
std::optional<Tensor> smallConstant(const Rewriter& rewriter, ValueId value);
// Whether the value is such a constant, with this number in every element.
bool isFilledWith(const Rewriter& rewriter, ValueId value, double number);
// A list that is an attribute at some opsets and a constant input at others. `absent` is its value when left out.
std::optional<Dims> listOf(const Rewriter& rewriter, const Node& node, std::string_view attribute, size_t slot,
                           std::optional<Dims> absent = {});
// The same for a list of axes, each then counted from the front.
std::optional<Dims> axisListOf(const Rewriter& rewriter, const Node& node, size_t slot, int rank);

}  // namespace onnxscope::rewrite

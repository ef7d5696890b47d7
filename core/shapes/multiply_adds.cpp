#include "core/shapes/multiply_adds.h"

#include "core/base/limits.h"
#include "core/ops/ops.h"
#include "core/symbolic/algebra.h"

namespace onnxscope {
namespace {

// Counts a node's multiply-adds. Whatever is missing or malformed makes the count unknown.
class WorkCounter {
 public:
  WorkCounter(const Shapes& shapes, const Node& node)
      : shapes_(shapes), node_(node), description_(ops::describe(node)) {}

  Expr count() const {
    const ValueId out = node_.output(0);
    const ValueId weight = in(description_.slotOf(ops::Role::Weight).value_or(1));
    switch (description_.cost) {
      case ops::Cost::None: break;
      case ops::Cost::MatMul: return elements(out) * summedAxis();
      case ops::Cost::Gemm: return elements(in(0)) * axis(out, 1);
      case ops::Cost::Einsum: return einsum();
      case ops::Cost::Convolution: return elements(out) * elements(weight, 1);
      case ops::Cost::TransposedConvolution: return elements(in(0)) * elements(weight, 1);
      case ops::Cost::Recurrent: return axis(in(0), 0) * axis(in(0), 1) * (elements(in(1)) + elements(in(2)));
      // Each element of the queries, and of the result, meets every key.
      case ops::Cost::Attention: return in(2) ? (elements(in(0)) + elements(out)) * keys(axis(in(1), -2)) : Expr();
      case ops::Cost::GroupQueryAttention: return elements(out) * 2 * axis(node_.output(1), -2);
      case ops::Cost::ProjectingAttention: return projectingAttention();
    }
    return {};
  }

 private:
  ValueId in(size_t slot) const { return node_.input(slot); }

  // FusedMatMul may transpose its first operand's matrix, and move its first axis there.
  Expr summedAxis() const {
    const auto isSet = [&](const char* attribute) { return node_.intAttribute(attribute).value_or(0) != 0; };
    return axis(in(0), !isSet("transA") ? -1 : isSet("transBatchA") ? 0 : -2);
  }

  Expr keys(const Expr& fresh) const {
    const ValueId cache = in(description_.cache);
    return cache ? fresh + axis(cache, -2) : fresh;
  }

  // Queries and keys are equally wide, and share with the values the weight's width.
  Expr projectingAttention() const {
    const Expr result = elements(node_.output(0));
    const Expr projected = axis(in(0), 0) * axis(in(0), 1) * axis(in(1), 1);
    const Expr queries = exactQuotient(projected - result, 2);
    return projected * axis(in(1), 0) + (queries + result) * keys(axis(in(0), 1));
  }

  const std::vector<Dim>* shapeOf(ValueId value) const {
    return value && shapes_.of(value).shape ? &*shapes_.of(value).shape : nullptr;
  }

  Expr axis(ValueId value, int index) const {
    const std::vector<Dim>* shape = shapeOf(value);
    if (shape == nullptr) return {};
    const int64_t at = index < 0 ? index + std::ssize(*shape) : index;
    return at >= 0 && at < std::ssize(*shape) ? (*shape)[at].expr : Expr();
  }

  Expr elements(ValueId value, size_t firstAxis = 0) const {
    const std::vector<Dim>* shape = shapeOf(value);
    if (shape == nullptr) return {};
    Expr product = 1;
    for (size_t index = firstAxis; index < shape->size(); ++index) product = product * (*shape)[index].expr;
    return product;
  }

  // Of two operands: the output's elements, times the length of each axis that is summed over.
  Expr einsum() const {
    std::string equation = node_.stringAttribute("equation").value_or("");
    std::erase(equation, ' ');
    const size_t comma = equation.find(',');
    const size_t arrow = equation.find("->");
    if (node_.inputs.size() == 1) return 0;
    if (node_.inputs.size() != 2 || arrow == equation.npos || comma > arrow || comma > limits::rank + 3) return {};
    const size_t ellipsis = equation.find('.');
    Expr work = elements(node_.output(0));
    for (size_t at = 0; at < comma; ++at) {
      const char letter = equation[at];
      if (letter == '.' || equation.find(letter, comma) > arrow || equation.find(letter, arrow) != equation.npos)
        continue;
      work = work * axis(in(0), static_cast<int>(at) - (at > ellipsis ? static_cast<int>(comma) : 0));
    }
    return work;
  }

  const Shapes& shapes_;
  const Node& node_;
  const ops::Description& description_;
};

}  // namespace

Expr multiplyAddsOf(const Shapes& shapes, const Node& node) { return WorkCounter(shapes, node).count(); }

}  // namespace onnxscope

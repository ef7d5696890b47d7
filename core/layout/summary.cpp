#include "core/layout/summary.h"

#include <algorithm>
#include <unordered_map>

#include "core/layout/category.h"
#include "core/symbolic/algebra.h"

namespace onnxscope::layout {
namespace {

// Counts a node's multiply-adds. Whatever is missing or malformed makes the count unknown.
class WorkCounter {
 public:
  WorkCounter(const Shapes& shapes, const Node& node) : shapes_(shapes), node_(node) {}

  Expr count() const {
    const std::string& op = node_.opType;
    const ValueId out = node_.output(0);
    if (op == "MatMul" || op == "MatMulInteger" || op == "QLinearMatMul" || op == "MatMulNBits") {
      return elements(out) * axis(in(0), -1);
    }
    if (op == "Gemm" || op == "FusedGemm") return elements(in(0)) * axis(out, 1);
    if (op == "Conv" || op == "ConvInteger" || op == "FusedConv" || op == "DeformConv") {
      return elements(out) * elements(in(1), 1);
    }
    if (op == "QLinearConv") return elements(out) * elements(in(3), 1);
    if (op == "ConvTranspose") return elements(in(0)) * elements(in(1), 1);
    if (op == "LSTM" || op == "GRU" || op == "RNN") {
      return axis(in(0), 0) * axis(in(0), 1) * (elements(in(1)) + elements(in(2)));
    }
    if (node_.is("Attention")) {
      return (elements(in(0)) + elements(out)) * (axis(in(1), -2) + (in(4) ? axis(in(4), 2) : Expr(0)));
    }
    return op == "Einsum" ? einsum() : Expr();
  }

 private:
  ValueId in(size_t slot) const { return node_.input(slot); }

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
    if (node_.inputs.size() != 2 || arrow == equation.npos || comma > arrow) return {};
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
};

MultiplyAdds countMultiplyAdds(const Model& model, const Shapes& shapes) {
  MultiplyAdds total;
  for (const NodeId id : model.allNodes()) {
    const Node& node = model.node(id);
    if (categoryOf(node.opType) != Category::Layer || model.functionOf(node)) continue;
    const Expr work = node.graph == model.mainGraph().id ? WorkCounter(shapes, node).count() : Expr();
    if (!work.isKnown()) {
      ++total.uncountedNodes;
    } else if (const Expr sum = total.terms.empty() ? Expr() : total.terms.back() + work; sum.isKnown()) {
      total.terms.back() = sum;
    } else {
      total.terms.push_back(work);
    }
  }
  return total;
}

void countWeights(Summary& summary, const Model& model) {
  for (const ValueId value : model.allValues()) {
    const WeightPtr weight = model.constant(value);
    if (!weight || (model.producer(value) && (!isFloating(weight->type()) || weight->count() < 2))) continue;
    const auto bytes = static_cast<double>(weight->byteSize());
    ++summary.weights;
    summary.parameters += static_cast<double>(weight->count());
    summary.parametersByType[weight->type()] += static_cast<double>(weight->count());
    summary.bytes += bytes;
    summary.externalBytes += weight->externalFile().empty() ? 0 : bytes;
  }
}

}  // namespace

std::optional<double> MultiplyAdds::evaluate(const Sizes& sizes) const {
  double sum = 0;
  for (const Expr& term : terms) {
    const std::optional<int64_t> value = term.evaluate(sizes);
    if (!value) return {};
    sum += static_cast<double>(*value);
  }
  return sum;
}

Summary summarise(const Model& model, const Shapes& shapes) {
  Summary summary;
  std::unordered_map<std::string, int> counts;
  for (const NodeId id : model.allNodes()) ++counts[model.node(id).opType];
  summary.operators.assign(counts.begin(), counts.end());
  std::sort(summary.operators.begin(), summary.operators.end(), [](const auto& a, const auto& b) {
    return a.second != b.second ? a.second > b.second : a.first < b.first;
  });
  countWeights(summary, model);
  summary.multiplyAdds = countMultiplyAdds(model, shapes);
  return summary;
}

}  // namespace onnxscope::layout

#include "core/layout/summary.h"

#include <algorithm>
#include <unordered_map>

#include "core/base/limits.h"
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
    if (isOneOf(op,
                {"MatMul", "MatMulInteger", "MatMulInteger16", "MatMulIntegerToFloat", "QLinearMatMul", "MatMulNBits",
                 "MatMulBnb4", "DynamicQuantizeMatMul", "GemmFastGelu", "FusedMatMul", "TransposeMatMul"})) {
      return elements(out) * summedAxis();
    }
    if (isOneOf(op, {"Gemm", "FusedGemm", "QGemm"})) return elements(in(0)) * axis(out, 1);
    if (isOneOf(op, {"Conv", "ConvInteger", "FusedConv", "DeformConv", "NhwcConv", "NhwcFusedConv"}))
      return elements(out) * elements(in(1), 1);
    if (op == "QLinearConv") return elements(out) * elements(in(3), 1);
    if (op == "ConvTranspose") return elements(in(0)) * elements(in(1), 1);
    if (isOneOf(op, {"LSTM", "GRU", "RNN", "DynamicQuantizeLSTM"}))
      return axis(in(0), 0) * axis(in(0), 1) * (elements(in(1)) + elements(in(2)));
    return op == "Einsum" ? einsum() : attention();
  }

 private:
  ValueId in(size_t slot) const { return node_.input(slot); }

  // FusedMatMul may transpose its first operand's matrix, and move its first axis there.
  Expr summedAxis() const {
    const auto isSet = [&](const char* attribute) { return node_.intAttribute(attribute).value_or(0) != 0; };
    return axis(in(0), !isSet("transA") ? -1 : isSet("transBatchA") ? 0 : -2);
  }

  // Each element of the queries, and of the result, meets every key.
  Expr attention() const {
    const Expr result = elements(node_.output(0));
    const auto keys = [&](const Expr& fresh, size_t cache) { return in(cache) ? fresh + axis(in(cache), -2) : fresh; };
    if (node_.is("Attention")) return (elements(in(0)) + result) * keys(axis(in(1), -2), 4);
    if (node_.opType == "MultiHeadAttention" && in(2)) return (elements(in(0)) + result) * keys(axis(in(1), -2), 6);
    if (node_.opType == "GroupQueryAttention") return result * 2 * axis(node_.output(1), -2);
    if (!isOneOf(node_.opType, {"Attention", "QAttention"})) return {};
    // These project their input first. Queries and keys are equally wide, and share with the values the weight's width.
    const Expr projected = axis(in(0), 0) * axis(in(0), 1) * axis(in(1), 1);
    const Expr queries = exactQuotient(projected - result, 2);
    return projected * axis(in(1), 0) + (queries + result) * keys(axis(in(0), 1), node_.opType == "Attention" ? 4 : 8);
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
    const WeightPtr weight = model.storedData(value);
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

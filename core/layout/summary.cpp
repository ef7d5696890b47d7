#include "core/layout/summary.h"

#include <algorithm>
#include <unordered_map>

#include "core/ops/ops.h"
#include "core/shapes/multiply_adds.h"
#include "core/symbolic/algebra.h"

namespace onnxscope::layout {
namespace {

MultiplyAdds countMultiplyAdds(const Model& model, const Shapes& shapes) {
  MultiplyAdds total;
  for (const NodeId id : model.allNodes()) {
    const Node& node = model.node(id);
    if (ops::categoryOf(node.opType) != ops::Category::Layer || model.functionOf(node)) continue;
    const Expr work = node.graph == model.mainGraph().id ? multiplyAddsOf(shapes, node) : Expr();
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

#include "app/services/optimizer/rounding.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/model/traversal.h"
#include "core/ops/ops.h"
#include "core/tensor/accuracy.h"
#include "core/tensor/difference.h"
#include "core/tensor/statistics.h"

namespace onnxscope::optimizer {
namespace {

// Quantised values are judged as a whole. The typical error must pass both of these to count.
constexpr double shareOfSignal = 0.1;
constexpr double quantizationSteps = 1.5;

bool computesQuantized(const Node& node) {
  return std::ranges::any_of(std::array{"uantize", "QLinear", "Integer", "NBits", "Bnb4", "QGemm", "QAttention"},
                             [&](const char* part) { return node.opType.find(part) != std::string::npos; });
}

bool isNumeric(const Datum& datum) {
  return datum.isTensor() && (isFloating(datum.tensor.type()) || isWhole(datum.tensor.type()));
}

}  // namespace

Rounding::Rounding(const Model& model, const Shapes& shapes, const ProviderConfig& config)
    : model_(model), tolerances_(model, shapes, config), isQuantized_(model.valueSlots()) {
  const GraphId main = model.mainGraph().id;
  const bool quantizesInside = std::ranges::any_of(
      model.allNodes(), [&](NodeId id) { return model.node(id).graph != main && computesQuantized(model.node(id)); });
  for (const NodeId id : model.sortedNodes(main)) {
    const Node& node = model.node(id);
    if (ops::has(node, ops::ReadsOnlyShape)) continue;
    const bool hasInside = model.functionOf(node) || !node.subgraphs().empty();
    const bool quantized =
        computesQuantized(node) || (hasInside && quantizesInside) ||
        std::ranges::any_of(valuesReadBy(model, id), [&](ValueId input) { return input && isQuantized(input); });
    for (const ValueId output : node.outputs)
      if (output) isQuantized_[output.index] = quantized;
  }
}

double Rounding::stepOf(ValueId value, const Tensor& tensor) const {
  if (!isFloating(tensor.type())) return 1;
  const NodeId producer = model_.producer(value);
  if (!producer || model_.node(producer).opType != "DequantizeLinear") return 0;
  const ValueId scaleInput = model_.node(producer).input(1);
  const WeightPtr scale = scaleInput ? model_.constant(scaleInput) : nullptr;
  return scale ? statisticsOf(scale->read().value_or(Tensor())).max : 0;
}

bool Rounding::isExceeded(ValueId value, const Datum& expected, const Datum& actual, double margin) const {
  const Difference difference = differenceBetween(expected, actual, margin * toleranceOf(value));
  if (difference.agrees()) return false;
  if (!isQuantized(value) || !difference.mismatch.empty() || !isNumeric(expected)) return true;
  const Tensor& tensor = expected.tensor;
  const bool countsSteps = isInteger(tensor.type()) && bitWidth(tensor.type()) <= 16;
  if (!countsSteps && !isFloating(tensor.type())) return true;
  const Statistics statistics = statisticsOf(tensor);
  // The mean of quantised integers is mostly their zero point.
  const double signal = std::hypot(statistics.deviation, countsSteps ? 0 : statistics.mean);
  const double typicalError = std::sqrt(squaredError(expected, actual) / static_cast<double>(tensor.count()));
  return typicalError > shareOfSignal * signal && typicalError > quantizationSteps * stepOf(value, tensor);
}

bool hasInt8Weights(const Model& model) {
  return std::ranges::any_of(model.allValues(), [&](ValueId id) {
    const WeightPtr weight = model.storedData(id);
    return weight && weight->type() == ElementType::Int8;
  });
}

double squaredError(const Datum& expected, const Datum& actual) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  if (expected.kind != actual.kind || expected.items.size() != actual.items.size()) return infinity;
  if (isNumeric(expected) && isNumeric(actual))
    return expected.tensor.dims() == actual.tensor.dims() ? signalAndNoise(expected.tensor, actual.tensor).noise
                                                          : infinity;
  if (expected.isTensor()) return differenceBetween(expected, actual).agrees() ? 0 : infinity;
  double sum = 0;
  for (size_t i = 0; i < expected.items.size(); ++i) sum += squaredError(expected.items[i], actual.items[i]);
  return sum;
}

}  // namespace onnxscope::optimizer

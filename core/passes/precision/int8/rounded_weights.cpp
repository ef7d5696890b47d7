#include "core/passes/precision/int8/rounded_weights.h"

#include <cmath>

#include "core/base/guarded.h"
#include "core/model/weight_data.h"

namespace onnxscope::int8 {
namespace {

constexpr int64_t mostFloatBytesWithHeldCodes = int64_t{1} << 30;

struct RoundedRows {
  Tensor codes;
  Tensor scales;
  Channels meanErrors;
};

RoundedRows roundRows(const Layer& layer, const RowRounding& rounding, const Progress& progress = {}) {
  const RowLayout& layout = layer.layout;
  RoundedRows rounded{.codes = orThrow(Tensor::allocate(ElementType::Int8, layer.weight->dims())),
                      .scales = orThrow(Tensor::allocate(ElementType::Float32, {layout.rows}))};
  int8_t* all = rounded.codes.mutableAs<int8_t>().data();
  float* scales = rounded.scales.mutableAs<float>().data();
  std::vector<int8_t> column(layout.rowLength());
  RowQuantizer quantizer(layout, rounding);
  const auto roundRow = [&](int64_t row, std::span<const float> weights) {
    int8_t* codes = layer.isStoredByColumn ? column.data() : all + row * layout.rowLength();
    const RoundedRow result = quantizer.quantize(row, weights, {codes, weights.size()});
    for (int64_t i = 0; layer.isStoredByColumn && i < layout.inputs; ++i) all[i * layout.rows + row] = codes[i];
    scales[row] = result.scale;
    if (!rounding.inputMeans.empty()) rounded.meanErrors.push_back(result.meanError);
  };
  forEachRow(layer, roundRow, progress);
  return rounded;
}

}  // namespace

RoundedWeights::RoundedWeights(const Plan& plan, const Progress& progress)
    : plan_(plan), progress_(progress), areDerived_(weightBytes(*plan.model) > mostFloatBytesWithHeldCodes) {}

const RoundedWeight& RoundedWeights::of(const Layer& layer, Form form, Channels leastScales) {
  if (layer.isShared) form = Form::Integer;
  const std::tuple key{layer.stored, layer.isStoredByColumn, layer.layout.rows, form};
  if (const auto known = known_.find(key); known != known_.end()) return known->second;
  RowRounding rounding = roundingFor(layer, form);
  rounding.leastScales = std::move(leastScales);
  RoundedRows rows = roundRows(layer, rounding, progress_);
  const auto roundAgain = [layer, rounding] { return guarded([&] { return roundRows(layer, rounding).codes; }); };
  WeightPtr codes =
      areDerived_ ? derivedWeight(ElementType::Int8, layer.weight->dims(), roundAgain) : Weight::of(rows.codes);
  return known_[key] = {std::move(codes), std::move(rows.scales), std::move(rows.meanErrors)};
}

RowRounding RoundedWeights::roundingFor(const Layer& layer, Form form) const {
  const bool isDepthwise = layer.layout.inputs == 1 && layer.layout.rows == layer.layout.groups;
  RowRounding rounding{.avoidsSaturation = form == Form::Integer && !isDepthwise};
  const ChannelStatistics* input = layer.isShared ? nullptr : plan_.statisticsOf(layer);
  if (!input) return rounding;
  if (form == Form::Integer && layer.kind == Layer::Kind::Product)
    rounding.inputFactors = plan_.smoothingOf(plan_.inputOf(layer));
  if (plan_.correctsBiasOf(layer)) rounding.inputMeans = input->means();
  const Dims dilations = plan_.model->node(layer.reader.node).intsAttribute("dilations").value_or(Dims());
  const auto distance = static_cast<float>(dilations.empty() ? 1 : dilations.back());
  rounding.neighbourCorrelation = std::pow(input->neighbourCorrelation(), distance);
  return rounding;
}

}  // namespace onnxscope::int8

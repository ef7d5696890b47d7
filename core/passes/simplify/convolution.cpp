#include "core/passes/simplify/convolution.h"

#include <algorithm>
#include <cmath>

namespace onnxscope::rewrite {

std::optional<Convolution> Convolution::at(Site& site, const Pattern& matched) {
  // A larger weight that others read too would have to be stored again.
  constexpr int64_t mostCopiedBytes = 16 << 10;
  Node node = site.node(matched);
  const WeightPtr weight = site.rewriter.constant(node.input(1));
  const Dims& dims = weight->dims();
  if (weight->type() != ElementType::Float32 || dims.size() < 3) return std::nullopt;
  if (site.rewriter.uses(node.input(1)).size() > 1 && weight->byteSize() > mostCopiedBytes) return std::nullopt;
  if (node.input(2) && !site.rewriter.constant(node.input(2))) return std::nullopt;
  const bool isTransposed = node.is("ConvTranspose");
  if (isTransposed && node.intAttribute("group").value_or(1) != 1) return std::nullopt;
  node.inputs.resize(3);
  return Convolution(site, std::move(node), static_cast<int>(dims.size()), dims[isTransposed ? 1 : 0]);
}

bool Convolution::isChannelList(ValueId constant) const {
  const WeightPtr weight = site_.rewriter.constant(constant);
  return weight && weight->type() == ElementType::Float32 && weight->dims() == Dims{channels_};
}

std::optional<ValueId> Convolution::perChannel(ValueId constant) const {
  const std::optional<Tensor> tensor = smallConstant(site_.rewriter, constant);
  if (!tensor || tensor->rank() > rank_ || tensor->type() != ElementType::Float32) return std::nullopt;
  const int channelAxis = 1 - (rank_ - tensor->rank());
  const bool isAlongChannels =
      channelAxis >= 0 && tensor->dims()[channelAxis] == channels_ && tensor->count() == channels_;
  if (tensor->count() != 1 && !isAlongChannels) return std::nullopt;
  std::vector<float> numbers(channels_);
  for (int64_t i = 0; i < channels_; ++i) numbers[i] = tensor->as<float>()[isAlongChannels ? i : 0];
  // An infinite factor would turn a weight of 0 into NaN.
  if (!std::ranges::all_of(numbers, [](float number) { return std::isfinite(number); })) return std::nullopt;
  return site_.constant(Tensor::of({channels_}, numbers));
}

void Convolution::multiply(ValueId factors) {
  Dims shape(rank_, 1);
  shape[node_.is("ConvTranspose") ? 1 : 0] = channels_;
  node_.inputs[1] = site_.add("Mul", {node_.inputs[1], site_.add("Reshape", {factors, site_.list(shape)})});
  if (node_.inputs[2]) node_.inputs[2] = site_.add("Mul", {node_.inputs[2], factors});
}

void Convolution::add(ValueId offsets) {
  node_.inputs[2] = node_.inputs[2] ? site_.add("Add", {node_.inputs[2], offsets}) : offsets;
}

ValueId Convolution::write() const {
  std::vector<ValueId> inputs = node_.inputs;
  if (!inputs.back()) inputs.pop_back();
  return site_.addInPlaceOf(node_, std::move(inputs));
}

std::optional<Dims> spatialZeroPadding(const Rewriter& rewriter, const Node& pad) {
  const std::optional<Dims> pads = listOf(rewriter, pad, "pads", 1);
  const bool fillsWithZero = pad.stringAttribute("mode").value_or("constant") == "constant" &&
                             pad.floatAttribute("value").value_or(0) == 0 &&
                             (!pad.input(2) || isFilledWith(rewriter, pad.input(2), 0));
  if (!pads || !fillsWithZero || pad.input(3) || pads->size() < 6 || pads->size() % 2 != 0) return std::nullopt;
  Dims spatial;
  for (size_t i = 0; i < pads->size(); ++i) {
    const bool isSpatial = i % (pads->size() / 2) >= 2;
    if (isSpatial ? (*pads)[i] < 0 : (*pads)[i] != 0) return std::nullopt;
    if (isSpatial) spatial.push_back((*pads)[i]);
  }
  return spatial;
}

}  // namespace onnxscope::rewrite

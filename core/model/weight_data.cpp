#include "core/model/weight_data.h"

#include <algorithm>

#include "core/base/guarded.h"
#include "core/model/format/fields.h"
#include "core/model/format/storage.h"

namespace onnxscope {

WeightPtr derivedWeight(ElementType type, Dims dims, std::function<Result<Tensor>()> compute) {
  const auto storage = std::make_shared<Weight::Storage>();
  auto weight = std::make_shared<Weight>(type, std::move(dims), storage);
  storage->field = format::tensor_field::Raw;
  storage->length = weight->byteSize();
  storage->compute = std::move(compute);
  return weight;
}

bool isDerived(const Weight& weight) { return static_cast<bool>(weight.storage().compute); }

bool readsInParts(const Weight& weight) {
  const bool isPlain = bitWidth(weight.type()) >= 8 && weight.type() != ElementType::Bool;
  const uint32_t field = weight.storage().field;
  const bool isLaidOutRaw = field == format::tensor_field::Raw || field == format::tensor_field::Floats ||
                            field == format::tensor_field::Doubles;
  return weight.storage().file && isLaidOutRaw && isPlain;
}

Result<Tensor> readElements(const Weight& weight, int64_t first, int64_t count) {
  return guarded([&] {
    if (first < 0 || count < 0 || count > weight.count() - first) refuse("The weight has no such elements");
    const Weight::Storage& storage = weight.storage();
    const int64_t width = elementBytes(weight.type());
    if (readsInParts(weight)) {
      orThrow(weight.check());
      Tensor part = orThrow(Tensor::allocate(weight.type(), {count}));
      orThrow(storage.file->read(storage.offset + first * width, count * width, part.mutableBytes().data()));
      return part;
    }
    const Tensor whole = orThrow(weight.read());
    if (weight.type() == ElementType::String) {
      const auto strings = whole.as<std::string>().subspan(first, count);
      return Tensor::ofStrings({count}, {strings.begin(), strings.end()});
    }
    Tensor part = orThrow(Tensor::allocate(weight.type(), {count}));
    std::ranges::copy(whole.bytes().subspan(first * width, count * width), part.mutableBytes().begin());
    return part;
  });
}

int64_t weightBytes(const Model& model) {
  int64_t bytes = 0;
  for (const ValueId id : model.allValues())
    if (const WeightPtr& weight = model.value(id).weight) bytes += weight->byteSize();
  for (const NodeId id : model.allNodes())
    for (const Attribute& attribute : model.node(id).attributes)
      for (const WeightPtr& weight : attribute.tensors) bytes += weight->byteSize();
  return bytes;
}

}  // namespace onnxscope

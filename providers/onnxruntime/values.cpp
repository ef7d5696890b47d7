#include "providers/onnxruntime/values.h"

#include "core/base/limits.h"

namespace onnxscope::ort {
namespace {

// The types whose number in the runtime is not ONNX's.
constexpr std::pair<ElementType, int> ownNumbers[] = {
    {ElementType::UInt2, 24}, {ElementType::Int2, 25}, {ElementType::Float8E8M0, 26}};

ElementType ourType(int number) {
  for (const auto& [type, own] : ownNumbers) {
    if (number == own) return type;
  }
  const ElementType type = elementTypeFromNumber(number);
  if (type != ElementType::Undefined) return type;
  throw Failure(fmt::format("ONNX Runtime gave a tensor of its type {}, which is newer than onnxscope knows.", number));
}

ONNXTensorElementDataType theirType(const Library& library, ElementType wanted) {
  for (const auto& [type, own] : ownNumbers) {
    if (type == wanted && library.createsTensorsByOwnNumbers()) return static_cast<ONNXTensorElementDataType>(own);
  }
  return static_cast<ONNXTensorElementDataType>(wanted);
}

void fillStrings(const Library& library, OrtValue* value, std::span<const std::string> strings) {
  const OrtApi& api = library.api();
  for (size_t i = 0; i < strings.size(); ++i) {
    const std::string& text = strings[i];
    if (text.find('\0') == std::string::npos) {
      library.check(api.FillStringTensorElement(value, text.c_str(), i));
    } else {
      library.needRelease(15, "A string with a NUL character");
      text.copy(library.get<char*>(api.GetResizedStringTensorElementBuffer, value, i, text.size()), text.size());
    }
  }
}

OrtAllocator* allocator(const Library& library) {
  return library.get<OrtAllocator*>(library.api().GetAllocatorWithDefaultOptions);
}

Owned<OrtValue> tensorValue(const Library& library, const Tensor& tensor) {
  const OrtApi& api = library.api();
  const auto type = theirType(library, tensor.type());
  const Dims& dims = tensor.dims();
  if (bitWidth(tensor.type()) >= 8 && tensor.count() > 0) {
    const auto* memory = library.get<const OrtMemoryInfo*>(api.AllocatorGetInfo, allocator(library));
    return library.create(api.ReleaseValue, api.CreateTensorWithDataAsOrtValue, memory,
                          const_cast<std::byte*>(tensor.bytes().data()), tensor.bytes().size(), dims.data(),
                          dims.size(), type);
  }
  auto value =
      library.create(api.ReleaseValue, api.CreateTensorAsOrtValue, allocator(library), dims.data(), dims.size(), type);
  if (tensor.count() == 0) return value;
  if (tensor.type() == ElementType::String) {
    fillStrings(library, value.get(), tensor.as<std::string>());
  } else {
    const std::string packed = tensor.packed();
    std::memcpy(library.get<void*>(api.GetTensorMutableData, value.get()), packed.data(), packed.size());
  }
  return value;
}

Tensor toTensor(const Library& library, OrtValue* value, const std::shared_ptr<OrtValue>& owner) {
  const OrtApi& api = library.api();
  const auto info = library.create(api.ReleaseTensorTypeAndShapeInfo, api.GetTensorTypeAndShape, value);
  const ElementType type = ourType(library.get<ONNXTensorElementDataType>(api.GetTensorElementType, info.get()));
  Dims dims(library.get<size_t>(api.GetDimensionsCount, info.get()));
  library.check(api.GetDimensions(info.get(), dims.data(), dims.size()));
  const auto count = library.get<size_t>(api.GetTensorShapeElementCount, info.get());

  if (type == ElementType::String) {
    std::vector<std::string> strings(count);
    for (size_t i = 0; i < count; ++i) {
      strings[i].resize(library.get<size_t>(api.GetStringTensorElementLength, value, i));
      library.check(api.GetStringTensorElement(value, strings[i].size(), i, strings[i].data()));
    }
    return Tensor::ofStrings(std::move(dims), std::move(strings));
  }
  auto* data = static_cast<std::byte*>(library.get<void*>(api.GetTensorMutableData, value));
  const bool isWithinLimits = std::ssize(dims) <= limits::rank && count * elementBytes(type) <= limits::tensorBytes;
  if (owner && count > 0 && bitWidth(type) >= 8 && isWithinLimits)
    return Tensor::wrap(type, std::move(dims), {owner, data});
  Result<Tensor> tensor = Tensor::fromPacked(type, std::move(dims), {data, (count * bitWidth(type) + 7) / 8});
  if (!tensor) throw Failure(tensor.error().message);
  return *std::move(tensor);
}

}  // namespace

Owned<OrtValue> toValue(const Library& library, const Datum& datum) {
  if (datum.isTensor()) return tensorValue(library, datum.tensor);
  std::vector<Owned<OrtValue>> items;
  std::vector<const OrtValue*> pointers;
  for (const Datum& item : datum.items) pointers.push_back(items.emplace_back(toValue(library, item)).get());
  const ONNXType kind = datum.kind == Datum::Kind::Map ? ONNX_TYPE_MAP : ONNX_TYPE_SEQUENCE;
  return library.create(library.api().ReleaseValue, library.api().CreateValue, pointers.data(), pointers.size(), kind);
}

Datum toDatum(const Library& library, OrtValue* value, const std::shared_ptr<OrtValue>& owner) {
  const OrtApi& api = library.api();
  if (!value || !library.get<int>(api.HasValue, value)) return {};
  const auto kind = library.get<ONNXType>(api.GetValueType, value);
  if (kind == ONNX_TYPE_TENSOR) return toTensor(library, value, owner);
  std::vector<Datum> items(library.get<size_t>(api.GetValueCount, value));
  for (size_t i = 0; i < items.size(); ++i) {
    const auto item = library.create(api.ReleaseValue, api.GetValue, value, static_cast<int>(i), allocator(library));
    items[i] = toDatum(library, item.get());
  }
  return {kind == ONNX_TYPE_MAP ? Datum::Kind::Map : Datum::Kind::Sequence, std::move(items)};
}

}  // namespace onnxscope::ort

#include "core/model/weight.h"

#include <algorithm>

#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/model/format/fields.h"
#include "core/model/format/storage.h"
#include "core/model/weight_limit.h"

namespace onnxscope {

using namespace format;

namespace {

// The field that holds a type when the data is not raw.
uint32_t typedField(ElementType type) {
  switch (type) {
    case ElementType::Float32:
    case ElementType::Complex64: return tensor_field::Floats;
    case ElementType::Float64:
    case ElementType::Complex128: return tensor_field::Doubles;
    case ElementType::Int64: return tensor_field::Int64s;
    case ElementType::UInt32:
    case ElementType::UInt64: return tensor_field::UInt64s;
    case ElementType::String: return tensor_field::Strings;
    default: return tensor_field::Int32s;
  }
}

bool holdsVarints(uint32_t field) {
  return field == tensor_field::Int32s || field == tensor_field::Int64s || field == tensor_field::UInt64s;
}

std::string description(const Weight& weight) {
  return fmt::format("{} ({} {})", weightLabel(weight), typeName(weight.type()), dimsText(weight.dims()));
}

void checkCount(const Weight& weight, int64_t held, int64_t needed, std::string_view unit) {
  if (held != needed) refuse("{} needs {}, but holds {}", description(weight), counted(needed, unit), held);
}

// One varint holds an element, or a byte of packed ones.
int64_t varintsNeeded(const Weight& weight) { return weight.byteSize() / elementBytes(weight.type()); }

int64_t varintsIn(std::string_view bytes) {
  return std::ranges::count_if(bytes, [](char byte) { return (byte & 0x80) == 0; });
}

void checkLength(const Weight& weight) {
  const Weight::Storage& storage = weight.storage();
  if (weight.type() == ElementType::String) {
    int64_t held = 0;
    for (Reader strings(storage.bytes); strings.next();) ++held;
    checkCount(weight, held, weight.count(), "string");
  } else if (!holdsVarints(storage.field)) {
    checkCount(weight, storage.length, weight.byteSize(), "byte");
  } else if (!storage.file) {
    checkCount(weight, varintsIn(storage.bytes), varintsNeeded(weight), "number");
  } else if (storage.length < varintsNeeded(weight)) {
    refuse("{} has too little data for its shape", description(weight));
  }
}

void checkSparse(const Weight& weight) {
  const Weight::Storage& storage = weight.storage();
  if (!storage.sparseValues || !storage.sparseIndices) refuse("{} lacks values or indices", description(weight));
  orThrow(storage.sparseValues->check());
  orThrow(storage.sparseIndices->check());
  const Dims& dims = storage.sparseIndices->dims();
  const int64_t held = storage.sparseValues->count();
  const bool fits = dims == Dims{held} || dims == Dims{held, std::ssize(weight.dims())};
  if (!fits || !isInteger(storage.sparseIndices->type()))
    refuse("{} is sparse, and its indices do not fit its values", description(weight));
}

void checkWeight(const Weight& weight) {
  const Weight::Storage& storage = weight.storage();
  if (storage.tensor || storage.compute) return;
  if (!storage.externalProblem.empty()) refuse("{}: {}", weightLabel(weight), storage.externalProblem);
  if (weight.type() == ElementType::Undefined) refuse("{} has no known element type", weightLabel(weight));
  const std::optional<int64_t> count = elementCount(weight.dims());
  if (!count || *count != weight.count()) refuse("{} has a negative or impossibly large size", description(weight));
  if (storage.isSparse) return checkSparse(weight);
  const bool isRaw = storage.field == tensor_field::Raw && weight.type() != ElementType::String;
  if (storage.field != 0 && !isRaw && storage.field != typedField(weight.type()))
    refuse("{} keeps its data in the field of another type", description(weight));
  checkLength(weight);
  if (storage.file) orThrow(storage.file->checkReadable());
}

std::string storedBytes(const Weight& weight) {
  std::string bytes;
  bytes.reserve(weight.storage().length);
  streamStored(weight, [&](std::string_view part) { bytes += part; });
  return bytes;
}

std::string rawFromVarints(const Weight& weight, std::string_view varints) {
  checkCount(weight, varintsIn(varints), varintsNeeded(weight), "number");
  const size_t width = elementBytes(weight.type());
  std::string raw(weight.byteSize(), '\0');
  for (size_t at = 0; at < raw.size(); at += width) {
    const uint64_t number = takeVarint(varints);
    std::memcpy(&raw[at], &number, width);
  }
  return raw;
}

Tensor readSparse(const Weight& weight) {
  const Tensor values = orThrow(weight.storage().sparseValues->read());
  const Tensor indices = orThrow(weight.storage().sparseIndices->read());
  Tensor dense = orThrow(Tensor::zeros(weight.type(), weight.dims()));
  const Dims sizes = indices.rank() == 1 ? Dims{dense.count()} : dense.dims();
  const size_t width = elementBytes(weight.type());
  int64_t next = 0;
  for (int64_t i = 0; i < values.count(); ++i) {
    int64_t position = 0;
    for (const int64_t size : sizes) {
      const int64_t index = indices.integer(next++);
      if (index < 0 || index >= size) refuse("{} has the sparse index {}, out of range", description(weight), index);
      position = position * size + index;
    }
    if (weight.type() == ElementType::String)
      dense.mutableAs<std::string>()[position] = values.as<std::string>()[i];
    else
      std::memcpy(&dense.mutableBytes()[position * width], &values.bytes()[i * width], width);
  }
  return dense;
}

Tensor readWeight(const Weight& weight) {
  const Weight::Storage& storage = weight.storage();
  if (storage.tensor) return *storage.tensor;
  if (storage.compute) {
    Tensor tensor = orThrow(storage.compute());
    if (tensor.type() != weight.type() || tensor.dims() != weight.dims())
      refuse("{} was computed as {} {}", description(weight), typeName(tensor.type()), dimsText(tensor.dims()));
    return tensor;
  }
  checkWeight(weight);
  orThrow(checkFitsInMemory(weight));
  if (storage.isSparse) return readSparse(weight);
  if (weight.type() == ElementType::String) {
    std::vector<std::string> strings;
    for (Reader reader(storage.bytes); reader.next();) strings.emplace_back(reader.bytes());
    return Tensor::ofStrings(weight.dims(), std::move(strings));
  }
  const bool isPlain = bitWidth(weight.type()) >= 8 && weight.type() != ElementType::Bool;
  if (storage.file && isPlain && !holdsVarints(storage.field)) {
    Tensor tensor = orThrow(Tensor::allocate(weight.type(), weight.dims()));
    orThrow(storage.file->read(storage.offset, storage.length, tensor.mutableBytes().data()));
    return tensor;
  }
  std::string raw = storedBytes(weight);
  if (holdsVarints(storage.field)) raw = rawFromVarints(weight, raw);
  return orThrow(Tensor::fromPacked(weight.type(), weight.dims(), std::as_bytes(std::span(raw))));
}

}  // namespace

std::string format::weightLabel(const Weight& weight) {
  const std::string& name = weight.storage().name;
  return name.empty() ? "a constant" : fmt::format("weight \"{}\"", name);
}

void format::streamStored(const Weight& weight, const Sink& sink) {
  const Weight::Storage& storage = weight.storage();
  if (storage.tensor || storage.compute) {
    const Tensor tensor = readWeight(weight);
    if (bitWidth(weight.type()) < 8) return sink(tensor.packed());
    return sink({reinterpret_cast<const char*>(tensor.bytes().data()), tensor.bytes().size()});
  }
  if (!storage.file) return sink(storage.bytes);
  std::string piece(std::min<int64_t>(storage.length, 1 << 20), '\0');
  for (int64_t done = 0; done < storage.length; done += std::ssize(piece)) {
    piece.resize(std::min<int64_t>(std::ssize(piece), storage.length - done));
    orThrow(storage.file->read(storage.offset + done, std::ssize(piece), piece.data()));
    sink(piece);
  }
}

Result<> checkFitsInMemory(const Weight& weight) {
  const int64_t width = weight.type() == ElementType::String ? sizeof(std::string) : elementBytes(weight.type());
  if (width == 0 || weight.count() <= limits::tensorBytes / width) return {};
  return fail("{} is past the limit of {} for one tensor", description(weight), byteSizeText(limits::tensorBytes));
}

WeightPtr Weight::of(Tensor tensor) {
  auto storage = std::make_shared<Storage>();
  auto weight = std::make_shared<Weight>(tensor.type(), tensor.dims(), storage);
  if (tensor.type() == ElementType::String) {
    Writer strings;
    for (const std::string& text : tensor.as<std::string>()) strings.bytes(tensor_field::Strings, text);
    storage->field = tensor_field::Strings;
    storage->bytes = strings.str();
    storage->length = std::ssize(storage->bytes);
  } else {
    storage->field = tensor_field::Raw;
    storage->length = weight->byteSize();
    storage->tensor = std::move(tensor);
  }
  return weight;
}

int64_t Weight::count() const {
  constexpr int64_t mostWhoseBitsFit = INT64_MAX / 256;
  const int64_t count = elementCount(dims_).value_or(0);
  return count <= mostWhoseBitsFit ? count : 0;
}

int64_t Weight::byteSize() const {
  if (type_ == ElementType::String) return count() > 0 ? storage_->length : 0;
  return (count() * bitWidth(type_) + 7) / 8;
}

Result<Tensor> Weight::read() const {
  return guarded([&] { return readWeight(*this); });
}

Result<> Weight::check() const {
  return guarded([&] { checkWeight(*this); });
}

std::string Weight::externalFile() const {
  for (const WeightPtr& part : {storage_->sparseValues, storage_->sparseIndices})
    if (part && part->storage().isExternal) return part->externalFile();
  if (!storage_->isExternal) return {};
  const auto entry = std::ranges::find(storage_->externalEntries, "location", &Metadata::value_type::first);
  return entry == storage_->externalEntries.end() ? std::string() : entry->second;
}

bool Weight::isSparse() const { return storage_->isSparse; }

}  // namespace onnxscope

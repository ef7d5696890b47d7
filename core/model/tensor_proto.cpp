#include "core/model/tensor_proto.h"

#include "core/base/limits.h"
#include "core/model/format/census.h"
#include "core/model/format/decode.h"
#include "core/model/format/fields.h"
#include "core/model/format/file_kind.h"

namespace onnxscope {

using namespace format;

namespace {

NamedDatum decodeDatum(PartDecoder& decoder, Reader reader, ValueKind kind);

ValueKind kindOfItem(uint32_t key) {
  switch (key) {
    case tag(container_field::Tensor, Bytes): return ValueKind::Tensor;
    case tag(container_field::SparseTensor, Bytes): return ValueKind::SparseTensor;
    case tag(container_field::Sequence, Bytes): return ValueKind::Sequence;
    case tag(container_field::Map, Bytes): return ValueKind::Map;
    case tag(container_field::Optional, Bytes): return ValueKind::Optional;
    default: return ValueKind::Unknown;
  }
}

Message messageOf(ValueKind kind) {
  switch (kind) {
    case ValueKind::Sequence:
    case ValueKind::Optional: return Message::Container;
    case ValueKind::Map: return Message::Map;
    case ValueKind::SparseTensor: return Message::SparseTensor;
    default: return Message::Tensor;
  }
}

NamedDatum decodeSequence(PartDecoder& decoder, Reader reader) {
  NamedDatum sequence{.datum = {Datum::Kind::Sequence, {}}};
  while (const uint32_t key = reader.next()) {
    if (key == tag(container_field::Name, Bytes)) sequence.name = reader.bytes();
    if (const ValueKind kind = kindOfItem(key); kind != ValueKind::Unknown)
      sequence.datum.items.push_back(decodeDatum(decoder, reader.message(), kind).datum);
  }
  return sequence;
}

// The file has a tensor for each value.
Tensor stacked(const std::vector<Datum>& items) {
  if (items.empty()) return Tensor::of<float>({0}, {});
  const ElementType type = items.front().tensor.type();
  Tensor all = orThrow(Tensor::zeros(type, {std::ssize(items)}));
  for (size_t i = 0; i < items.size(); ++i) {
    const Tensor& item = items[i].tensor;
    if (item.type() != type || item.count() != 1) refuse("a map's values must be scalars of one type");
    if (type == ElementType::String)
      all.mutableAs<std::string>()[i] = item.as<std::string>().front();
    else
      std::memcpy(&all.mutableBytes()[i * item.bytes().size()], item.bytes().data(), item.bytes().size());
  }
  return all;
}

NamedDatum decodeMap(PartDecoder& decoder, Reader reader) {
  std::string name;
  std::vector<int64_t> numbers;
  std::vector<std::string> strings;
  std::vector<Datum> values;
  bool hasStringKeys = false;
  while (const uint32_t key = reader.next()) {
    switch (key) {
      case tag(map_field::Name, Bytes): name = reader.bytes(); break;
      case tag(map_field::KeyType, Varint):
        hasStringKeys = elementTypeFromNumber(reader.integer()) == ElementType::String;
        break;
      case tag(map_field::Keys, Varint):
      case tag(map_field::Keys, Bytes): reader.append(numbers); break;
      case tag(map_field::StringKeys, Bytes): strings.emplace_back(reader.bytes()); break;
      case tag(map_field::Values, Bytes): values = decodeSequence(decoder, reader.message()).datum.items; break;
      default: break;
    }
  }
  const Tensor keys =
      hasStringKeys ? Tensor::ofStrings({std::ssize(strings)}, strings) : Tensor::of({std::ssize(numbers)}, numbers);
  if (keys.count() != std::ssize(values)) refuse("a map has {} keys and {} values", keys.count(), values.size());
  return {name, {Datum::Kind::Map, {keys, stacked(values)}}};
}

NamedDatum decodeDatum(PartDecoder& decoder, Reader reader, ValueKind kind) {
  if (kind == ValueKind::Map) return decodeMap(decoder, reader);
  if (kind == ValueKind::Sequence) return decodeSequence(decoder, reader);
  if (kind == ValueKind::Optional) {
    NamedDatum held = decodeSequence(decoder, reader);
    return {held.name, held.datum.items.empty() ? Datum() : held.datum.items.back()};
  }
  const WeightPtr weight = kind == ValueKind::SparseTensor ? decoder.sparseTensor(reader) : decoder.tensor(reader);
  if (weight->type() == ElementType::Undefined) refuse("it is not an ONNX tensor: it has no known element type");
  return {weight->storage().name, orThrow(weight->read())};
}

}  // namespace

Result<NamedDatum> readDatumProto(const std::string& path, ValueKind kind) {
  const auto file = SourceFile::open(path);
  if (!file) return fail(file.error());
  if (isLfsPointer(**file)) return fail("{} is only a Git LFS pointer; fetch the data with `git lfs pull`", path);
  Result<NamedDatum> datum = guarded([&] {
    if ((*file)->size() > limits::modelFileBytes) refuse("a protobuf file holds less than 2 GiB");
    LazyBytes bytes(*file);
    ExternalFiles files(path, false);
    PartDecoder decoder(files);
    const Reader reader(bytes.all(), &bytes);
    censusOf(reader, messageOf(kind));
    return decodeDatum(decoder, reader, kind);
  });
  return datum ? datum : fail("cannot read {}: {}", path, datum.error().message);
}

}  // namespace onnxscope

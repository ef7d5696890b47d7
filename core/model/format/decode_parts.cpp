#include <utility>

#include "core/base/limits.h"
#include "core/model/format/decode.h"
#include "core/model/format/fields.h"

namespace onnxscope::format {
namespace {

void checkRank(size_t rank) {
  if (rank > limits::rank) refuse("a tensor has more than {} axes, which is the limit", limits::rank);
}

void readDims(const Reader& reader, Dims& dims) {
  constexpr size_t longestVarint = 10;
  checkRank(reader.size() / longestVarint);
  reader.append(dims);
  checkRank(dims.size());
}

// Protobuf merges a message that is given twice, so a runtime would read other data than we have checked.
void refuseSecond(bool hasFirst) {
  if (hasFirst) throw Malformed();
}

void readElementType(const Reader& reader, ElementType& type, std::string& extra) {
  type = elementTypeFromNumber(reader.integer());
  if (type == ElementType::Undefined) reader.keep(extra);
}

// Keeps the unread fields of a nested message. Protobuf merges it with the one that we write later.
void keepNested(uint32_t field, const std::string& nested, std::string& extra) {
  if (nested.empty()) return;
  Writer writer;
  writer.bytes(field, nested);
  extra += writer.str();
}

bool isDataField(uint32_t key) {
  using namespace tensor_field;
  switch (key) {
    case tag(Raw, Bytes):
    case tag(Strings, Bytes):
    case tag(Floats, Bytes):
    case tag(Floats, Fixed32):
    case tag(Doubles, Bytes):
    case tag(Doubles, Fixed64):
    case tag(Int32s, Bytes):
    case tag(Int32s, Varint):
    case tag(Int64s, Bytes):
    case tag(Int64s, Varint):
    case tag(UInt64s, Bytes):
    case tag(UInt64s, Varint): return true;
    default: return false;
  }
}

// Takes the data from `storage.field`, which may come in many pieces, and keeps any other data as it is.
void readData(Reader reader, int64_t pieces, Weight::Storage& storage) {
  while (const uint32_t key = reader.next()) {
    if (!isDataField(key)) continue;
    if (key >> 3 != storage.field || storage.isExternal) {
      reader.keep(storage.extra);
    } else if (storage.field == tensor_field::Strings) {
      reader.keep(storage.bytes);
    } else if (pieces == 1 && reader.file() && std::cmp_greater(reader.size(), smallWeightBytes)) {
      storage.file = reader.file();
      storage.offset = reader.fileOffset();
      storage.length = static_cast<int64_t>(reader.size());
    } else {
      if (storage.field == tensor_field::Raw) storage.bytes.clear();
      storage.bytes += reader.bytes();
    }
  }
  if (!storage.file) storage.length = std::ssize(storage.bytes);
}

ValueKind kindOfTypeField(uint32_t key) {
  switch (key) {
    case tag(type_field::Tensor, Bytes): return ValueKind::Tensor;
    case tag(type_field::SparseTensor, Bytes): return ValueKind::SparseTensor;
    case tag(type_field::Sequence, Bytes): return ValueKind::Sequence;
    case tag(type_field::Optional, Bytes): return ValueKind::Optional;
    case tag(type_field::Map, Bytes): return ValueKind::Map;
    default: return ValueKind::Unknown;
  }
}

// The kind that an attribute states, or Undefined if it is unknown or lacks a value that has no default.
AttributeKind attributeKind(Reader reader) {
  int64_t number = 0;
  uint64_t messages = 0;
  bool isReference = false;
  while (const uint32_t key = reader.next()) {
    if (key == tag(attribute_field::Kind, Varint)) number = reader.integer();
    if (key == tag(attribute_field::Reference, Bytes)) isReference = reader.size() > 0;
    if ((key & 7) == Bytes && key >> 3 < 64) messages |= uint64_t{1} << (key >> 3);
  }
  using enum AttributeKind;
  if (number < 0 || number >= std::ssize(attributeValueFields)) return Undefined;
  const auto kind = static_cast<AttributeKind>(number);
  const bool needsMessage = kind == Tensor || kind == SparseTensor || kind == Graph || kind == Type;
  return needsMessage && !isReference && !(messages >> attributeValueFields[number] & 1) ? Undefined : kind;
}

// Leaves a single value with exactly one item.
template <class T>
void settleSingle(std::vector<T>& values, std::string& extra) {
  if (values.empty()) extra.insert(0, 1, valueLeftOut);
  if (values.size() > 1) values.front() = std::move(values.back());
  values.resize(1);
}

}  // namespace

std::pair<std::string, std::string> PartDecoder::entry(Reader reader) {
  std::pair<std::string, std::string> entry;
  while (const uint32_t key = reader.next()) {
    if (key == tag(entry_field::Key, Bytes)) entry.first = reader.bytes();
    if (key == tag(entry_field::Value, Bytes)) entry.second = reader.bytes();
  }
  return entry;
}

WeightPtr PartDecoder::tensor(Reader reader) {
  const Reader start = reader;
  auto storage = std::make_shared<Weight::Storage>();
  ElementType type = ElementType::Undefined;
  Dims dims;
  int64_t pieces = 0;
  while (const uint32_t key = reader.next()) {
    switch (key) {
      case tag(tensor_field::Dims, Varint):
      case tag(tensor_field::Dims, Bytes): readDims(reader, dims); break;
      case tag(tensor_field::Type, Varint): readElementType(reader, type, storage->extra); break;
      case tag(tensor_field::Name, Bytes): reader.read(storage->name, storage->extra); break;
      case tag(tensor_field::External, Bytes): storage->externalEntries.push_back(entry(reader.message())); break;
      case tag(tensor_field::Location, Varint):
        // As protobuf reads an enum: in 32 bits, and an unknown number leaves the field as it was.
        if (const auto location = static_cast<uint32_t>(reader.integer()); location <= 1)
          storage->isExternal = location;
        if (reader.integer() != 1) reader.keep(storage->extra);
        break;
      default:
        if (!isDataField(key)) {
          reader.keep(storage->extra);
        } else if (storage->length == 0 || (key == tag(tensor_field::Raw, Bytes) && reader.size() > 0)) {
          storage->field = key >> 3;
          storage->length = static_cast<int64_t>(reader.size());
        }
        pieces += isDataField(key);
    }
  }
  readData(start, pieces, *storage);
  auto weight = std::make_shared<Weight>(type, std::move(dims), storage);
  if (!storage->isExternal) return weight;
  if (placeholders_) {
    std::string name = std::move(storage->name);
    *storage = placeholders_->at(std::stoul(weight->externalFile().substr(1)))->storage();
    storage->name = std::move(name);
  } else {
    storage->field = tensor_field::Raw;
    files_.locate(*storage, weight->byteSize());
  }
  return weight;
}

WeightPtr PartDecoder::sparseTensor(Reader reader) {
  auto storage = std::make_shared<Weight::Storage>();
  storage->isSparse = true;
  Dims dims;
  while (const uint32_t key = reader.next()) {
    switch (key) {
      case tag(sparse_field::Values, Bytes):
      case tag(sparse_field::Indices, Bytes): {
        WeightPtr& part = key >> 3 == sparse_field::Values ? storage->sparseValues : storage->sparseIndices;
        refuseSecond(part != nullptr);
        part = tensor(reader.message());
        break;
      }
      case tag(sparse_field::Dims, Varint):
      case tag(sparse_field::Dims, Bytes): readDims(reader, dims); break;
      default: reader.keep(storage->extra);
    }
  }
  const WeightPtr& values = storage->sparseValues;
  if (values) storage->name = values->storage().name;
  return std::make_shared<Weight>(values ? values->type() : ElementType::Undefined, std::move(dims), storage);
}

std::vector<DeclaredDim> PartDecoder::shape(Reader reader, std::string& extra) {
  std::vector<DeclaredDim> dims;
  while (const uint32_t key = reader.next()) {
    if (key != tag(shape_field::Dim, Bytes)) {
      reader.keep(extra);
      continue;
    }
    DeclaredDim& dim = dims.emplace_back();
    checkRank(dims.size());
    for (Reader fields = reader.message(); const uint32_t dimKey = fields.next();) {
      if (dimKey == tag(dim_field::Size, Varint)) {
        dim.size = fields.integer();
        dim.name.clear();
      } else if (dimKey == tag(dim_field::Name, Bytes)) {
        fields.read(dim.name, dim.extra);
        dim.size.reset();
      } else {
        fields.keep(dim.extra);
      }
    }
  }
  return dims;
}

void PartDecoder::typeDetails(Reader reader, DeclaredType& into, std::string& extra) {
  const bool isTensor = into.kind == ValueKind::Tensor || into.kind == ValueKind::SparseTensor;
  const bool isMap = into.kind == ValueKind::Map;
  const uint32_t containedKey = isMap ? tag(map_type_field::Value, Bytes) : tag(container_type_field::Element, Bytes);
  while (const uint32_t key = reader.next()) {
    if ((isTensor || isMap) && key == tag(tensor_type_field::Element, Varint)) {
      readElementType(reader, into.element, extra);
    } else if (isTensor && key == tag(tensor_type_field::Shape, Bytes)) {
      std::string shapeExtra;
      into.shape = shape(reader.message(), shapeExtra);
      keepNested(tensor_type_field::Shape, shapeExtra, extra);
    } else if (!isTensor && key == containedKey) {
      into.contained = {type(reader.message())};
    } else {
      reader.keep(extra);
    }
  }
  if (!isTensor) into.contained.resize(1);
}

DeclaredType PartDecoder::type(Reader reader) {
  DeclaredType type;
  while (const uint32_t key = reader.next()) {
    const ValueKind kind = kindOfTypeField(key);
    if (kind == ValueKind::Unknown) {
      reader.keep(type.extra);
      continue;
    }
    if (kind != type.kind) type = {.kind = kind, .extra = std::move(type.extra)};
    std::string nested;
    typeDetails(reader.message(), type, nested);
    keepNested(key >> 3, nested, type.extra);
  }
  return type;
}

bool PartDecoder::attributeValue(uint32_t key, const Reader& reader, Attribute& attribute,
                                 const std::function<GraphId(Reader)>& subgraph) {
  using namespace attribute_field;
  if (key >> 3 != attributeValueFields[static_cast<size_t>(attribute.kind)]) return false;
  switch (key) {
    case tag(Int, Varint):
    case tag(Ints, Varint):
    case tag(Ints, Bytes): reader.append(attribute.ints); return true;
    case tag(Float, Fixed32):
    case tag(Floats, Fixed32):
    case tag(Floats, Bytes): reader.append(attribute.floats); return true;
    case tag(String, Bytes):
    case tag(Strings, Bytes): attribute.strings.emplace_back(reader.bytes()); return true;
    case tag(attribute_field::Tensor, Bytes): refuseSecond(!attribute.tensors.empty()); [[fallthrough]];
    case tag(Tensors, Bytes): attribute.tensors.push_back(tensor(reader.message())); return true;
    case tag(SparseTensor, Bytes): refuseSecond(!attribute.tensors.empty()); [[fallthrough]];
    case tag(SparseTensors, Bytes): attribute.tensors.push_back(sparseTensor(reader.message())); return true;
    case tag(attribute_field::Graph, Bytes): refuseSecond(!attribute.graphs.empty()); [[fallthrough]];
    case tag(Graphs, Bytes): attribute.graphs.push_back(subgraph(reader.message())); return true;
    case tag(Type, Bytes): attribute.types = {type(reader.message())}; return true;
    case tag(Types, Bytes): attribute.types.push_back(type(reader.message())); return true;
    default: return false;
  }
}

Attribute PartDecoder::attribute(Reader reader, const std::function<GraphId(Reader)>& subgraph) {
  Attribute attribute{.kind = attributeKind(reader)};
  while (const uint32_t key = reader.next()) {
    if (key == tag(attribute_field::Name, Bytes))
      reader.read(attribute.name, attribute.extra);
    else if (key == tag(attribute_field::Reference, Bytes))
      reader.read(attribute.reference, attribute.extra);
    else if (key == tag(attribute_field::Kind, Varint) && attribute.kind != AttributeKind::Undefined)
      continue;
    else if (!attributeValue(key, reader, attribute, subgraph))
      reader.keep(attribute.extra);
  }
  if (!attribute.reference.empty()) return attribute;
  if (attribute.kind == AttributeKind::Int) settleSingle(attribute.ints, attribute.extra);
  if (attribute.kind == AttributeKind::Float) settleSingle(attribute.floats, attribute.extra);
  if (attribute.kind == AttributeKind::String) settleSingle(attribute.strings, attribute.extra);
  return attribute;
}

}  // namespace onnxscope::format

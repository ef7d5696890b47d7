#include <bit>

#include "core/model/format/encode.h"
#include "core/model/format/fields.h"

namespace onnxscope::format {
namespace {

Writer encodeSparse(const Weight& weight, std::string_view name, const Placement& placement) {
  const Weight::Storage& storage = weight.storage();
  Writer out(storage.extra);
  if (const WeightPtr& values = storage.sparseValues)
    out.message(sparse_field::Values, encodeTensor(values, name, placement));
  if (const WeightPtr& indices = storage.sparseIndices)
    out.message(sparse_field::Indices, encodeTensor(indices, indices->storage().name, placement));
  for (const int64_t size : weight.dims()) out.integer(sparse_field::Dims, size);
  return out;
}

void writeData(const WeightPtr& weight, Writer& out) {
  const Weight::Storage& storage = weight->storage();
  if (storage.field == tensor_field::Strings)
    out.fields(storage.bytes);
  else if (storage.field != 0 && !storage.file && !storage.tensor && !storage.compute &&
           storage.length <= smallWeightBytes)
    out.bytes(storage.field, storage.bytes);
  else if (storage.field != 0)
    out.deferred(storage.field, storage.length, [weight](const Sink& sink) { streamStored(*weight, sink); });
}

Writer encodeShape(const std::vector<DeclaredDim>& dims) {
  Writer shape;
  for (const DeclaredDim& dim : dims) {
    Writer out(dim.extra);
    if (dim.size)
      out.integer(dim_field::Size, *dim.size);
    else
      out.bytesIfSet(dim_field::Name, dim.name);
    shape.message(shape_field::Dim, std::move(out));
  }
  return shape;
}

bool holdsDefault(const Attribute& attribute) {
  switch (attribute.kind) {
    case AttributeKind::Int: return attribute.ints == std::vector<int64_t>{0};
    case AttributeKind::Float: return attribute.floats.size() == 1 && std::bit_cast<int32_t>(attribute.floats[0]) == 0;
    case AttributeKind::String: return attribute.strings == std::vector<std::string>{""};
    default: return false;
  }
}

}  // namespace

std::optional<Metadata> inPlace(const WeightPtr& weight) {
  const Weight::Storage& storage = weight->storage();
  if (!storage.isExternal) return std::nullopt;
  orThrow(storage.file->checkUnchanged());
  return storage.externalEntries;
}

Placement withPlaceholders(Placeholders& placeholders) {
  return [&placeholders](const WeightPtr& weight) -> std::optional<Metadata> {
    const Weight::Storage& storage = weight->storage();
    const bool isShown = storage.length <= smallWeightBytes && (!storage.isExternal || weight->check());
    if (isShown) return std::nullopt;
    placeholders.push_back(weight);
    return Metadata{{"location", fmt::format("#{}", placeholders.size() - 1)}};
  };
}

Writer encodeEntry(const std::pair<std::string, std::string>& entry) {
  Writer out;
  out.bytes(entry_field::Key, entry.first);
  out.bytes(entry_field::Value, entry.second);
  return out;
}

Writer encodeTensor(const WeightPtr& weight, std::string_view name, const Placement& placement) {
  if (weight->isSparse()) return encodeSparse(*weight, name, placement);
  const Weight::Storage& storage = weight->storage();
  Writer out(storage.extra);
  for (const int64_t size : weight->dims()) out.integer(tensor_field::Dims, size);
  out.integerIfSet(tensor_field::Type, static_cast<int64_t>(weight->type()));
  out.bytesIfSet(tensor_field::Name, name);
  if (const std::optional<Metadata> entries = placement(weight)) {
    for (const auto& entry : *entries) out.message(tensor_field::External, encodeEntry(entry));
    out.integer(tensor_field::Location, 1);
    return out;
  }
  writeData(weight, out);
  if (!storage.isExternal)
    for (const auto& entry : storage.externalEntries) out.message(tensor_field::External, encodeEntry(entry));
  return out;
}

Writer encodeType(const DeclaredType& type) {
  constexpr uint32_t fieldOfKind[] = {
      0, type_field::Tensor, type_field::SparseTensor, type_field::Sequence, type_field::Optional, type_field::Map};
  Writer out(type.extra);
  if (type.kind == ValueKind::Unknown) return out;
  Writer details;
  if (type.kind != ValueKind::Sequence && type.kind != ValueKind::Optional)
    details.integerIfSet(tensor_type_field::Element, static_cast<int64_t>(type.element));
  if (type.kind == ValueKind::Tensor || type.kind == ValueKind::SparseTensor) {
    if (type.shape) details.message(tensor_type_field::Shape, encodeShape(*type.shape));
  } else if (!type.contained.empty() && type.contained.front() != DeclaredType{}) {
    const bool isMap = type.kind == ValueKind::Map;
    details.message(isMap ? +map_type_field::Value : +container_type_field::Element,
                    encodeType(type.contained.front()));
  }
  out.message(fieldOfKind[static_cast<size_t>(type.kind)], std::move(details));
  return out;
}

Writer encodeAttribute(const Attribute& attribute, const Placement& placement,
                       const std::function<Writer(GraphId)>& subgraph) {
  const bool wasLeftOut = attribute.extra.starts_with(valueLeftOut);
  Writer out(std::string_view(attribute.extra).substr(wasLeftOut ? 1 : 0));
  out.bytesIfSet(attribute_field::Name, attribute.name);
  const uint32_t field = attributeValueFields[static_cast<size_t>(attribute.kind)];
  if (field != 0 && !(wasLeftOut && holdsDefault(attribute))) {
    for (const int64_t value : attribute.ints) out.integer(field, value);
    for (const float value : attribute.floats) out.real(field, value);
    for (const std::string& value : attribute.strings) out.bytes(field, value);
    for (const WeightPtr& value : attribute.tensors)
      out.message(field, encodeTensor(value, value->storage().name, placement));
    for (const GraphId value : attribute.graphs) out.message(field, subgraph(value));
    for (const DeclaredType& value : attribute.types) out.message(field, encodeType(value));
  }
  out.integerIfSet(attribute_field::Kind, static_cast<int64_t>(attribute.kind));
  out.bytesIfSet(attribute_field::Reference, attribute.reference);
  return out;
}

}  // namespace onnxscope::format

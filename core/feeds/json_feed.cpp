#include "core/feeds/json_feed.h"

#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/feeds/input_type.h"
#include "core/feeds/json_text.h"
#include "core/tensor/exact.h"
#include "core/tensor/transpose.h"

namespace onnxscope {
namespace {

using Json = nlohmann::json;

Result<> setScalar(Tensor& tensor, int64_t index, const Json& value) {
  if (value.is_string()) return setElement(tensor, index, value.get_ref<const std::string&>());
  if (value.is_null())
    return fail("null is no value{}", isFloating(tensor.type()) ? "; write NaN if that is what is meant" : "");
  if (value.is_structured())
    return fail("a single value belongs here, not {}", value.is_array() ? "a list" : "an object");
  if (value.is_number_float()) return setElement(tensor, index, fmt::format("{}", value.get<double>()));
  return setElement(tensor, index, value.dump());
}

// Checks the lists against the shape, which their first items gave, and collects what they hold.
Result<> flatten(const Json& value, const Dims& dims, Dims& position, std::vector<const Json*>& scalars) {
  if (position.size() == dims.size()) {
    scalars.push_back(&value);
    return {};
  }
  const int64_t length = dims[position.size()];
  if (!value.is_array() || std::ssize(value) != length) {
    return fail("its lists differ in length: {} has {}, but the first has {}", dimsText(position),
                value.is_array() ? counted(std::ssize(value), "item") : "a single value", length);
  }
  position.push_back(0);
  for (const Json& item : value) {
    if (auto done = flatten(item, dims, position, scalars); !done) return done;
    ++position.back();
  }
  position.pop_back();
  return {};
}

Result<Tensor> nestedTensor(const Json& value, ElementType type) {
  Dims dims;
  for (const Json* list = &value; list && list->is_array(); list = list->empty() ? nullptr : &list->front()) {
    if (std::ssize(dims) == limits::rank) return fail("its lists are nested more than {} deep", limits::rank);
    dims.push_back(std::ssize(*list));
  }
  Dims position;
  std::vector<const Json*> scalars;
  if (const auto flat = flatten(value, dims, position, scalars); !flat) return fail(flat.error());
  auto tensor = Tensor::allocate(type, dims);
  for (int64_t i = 0; tensor && i < tensor->count(); ++i) {
    const auto set = setScalar(*tensor, i, *scalars[i]);
    if (!set)
      return dims.empty() ? fail(set.error()) : fail("at {}: {}", dimsText(positionOf(i, dims)), set.error().message);
  }
  return tensor;
}

bool isShapeAndData(const Json& value) {
  return value.is_object() && value.contains("shape") && value.contains("data");
}

Result<Tensor> shapeAndData(const Json& value, ElementType type) {
  const auto shape = nestedTensor(value.at("shape"), ElementType::Int64);
  if (!shape) return fail("shape: {}", shape.error().message);
  auto data = nestedTensor(value.at("data"), type);
  if (!data) return data;
  const Dims dims = shape->integers();
  if (std::ssize(dims) > limits::rank) return fail("its shape has more than {} axes", limits::rank);
  if (elementCount(dims) != data->count())
    return fail("{} cannot fill the shape {}", counted(data->count(), "value"), dimsText(dims));
  return data->reshaped(dims);
}

// Lists cannot show the axes that follow an empty one.
Tensor withDeclaredTail(const Tensor& empty, const Pattern& pattern) {
  Dims dims = empty.dims();
  for (size_t axis = dims.size(); axis < pattern.size(); ++axis) dims.push_back(pattern[axis]);
  return elementCount(dims) ? empty.reshaped(dims) : empty;
}

Result<Tensor> tensorOf(const Json& value, const DeclaredType& type) {
  if (isShapeAndData(value)) return shapeAndData(value, elementTypeFor(type));
  if (value.is_object()) return fail("an object must have \"shape\" and \"data\"; nested lists need neither");
  auto tensor = nestedTensor(value, elementTypeFor(type));
  const auto pattern = patternOf(type);
  if (!tensor || fits(tensor->dims(), pattern)) return tensor;
  if (tensor->count() == 0) return withDeclaredTail(*tensor, *pattern);
  if (tensor->rank() > 1) return tensor;
  const Tensor shaped = shapedLike(tensor->reshaped({1, tensor->count()}), type);
  return fits(shaped.dims(), pattern) ? shaped : *tensor;
}

Result<Datum> mapOf(const Json& value, const DeclaredType& type) {
  if (!value.is_object()) return fail("a map is written as an object");
  auto keys = Tensor::allocate(type.element, {std::ssize(value)});
  auto values = Tensor::allocate(elementTypeFor(type.contained[0]), {std::ssize(value)});
  if (!keys || !values) return fail((keys ? values : keys).error());
  int64_t index = 0;
  for (const auto& [key, item] : value.items()) {
    auto set = setElement(*keys, index, key);
    if (set) set = setScalar(*values, index++, item);
    if (!set) return fail("at {}: {}", pythonQuoted(key), set.error().message);
  }
  return Datum(Datum::Kind::Map, {*keys, *values});
}

Result<Datum> datumOf(const Json& value, const DeclaredType& type) {
  if (type.contained.empty()) return tensorOf(value, type);
  if (type.kind == ValueKind::Map) return mapOf(value, type);
  if (type.kind == ValueKind::Optional) return value.is_null() ? Datum() : datumOf(value, type.contained[0]);
  if (!value.is_array()) return fail("a sequence is written as a list");
  Datum sequence(Datum::Kind::Sequence, {});
  for (const Json& item : value) {
    auto datum = datumOf(item, type.contained[0]);
    if (!datum) return fail("item {}: {}", sequence.items.size(), datum.error().message);
    sequence.items.push_back(std::move(*datum));
  }
  return sequence;
}

}  // namespace

Result<Tensor> parseJsonTensor(std::string_view text, ElementType type) {
  return parseJson(text).and_then([type](const Json& json) { return tensorOf(json, {ValueKind::Tensor, type}); });
}

Result<JsonFeeds> parseJsonFeeds(const Model& model, ValueId input, std::string_view text) {
  const auto json = parseJson(text);
  if (!json) return fail(json.error());
  JsonFeeds feeds;
  std::vector<std::pair<ValueId, const Json*>> found;
  if (json->is_object()) {
    for (const auto& [name, value] : json->items()) {
      if (const ValueId named = findInput(model, name)) {
        found.emplace_back(named, &value);
      } else {
        feeds.otherNames.push_back(name);
      }
    }
  }
  const bool isBare = !json->is_object() || isShapeAndData(*json);
  if (input && (isBare || (found.empty() && fedType(model, input).kind == ValueKind::Map))) {
    found = {{input, &*json}};
    feeds.otherNames.clear();
  }
  for (const auto& [id, value] : found) {
    auto datum = datumOf(*value, model.value(id).declared);
    if (!datum) return fail("{}: {}", model.value(id).name, datum.error().message);
    feeds.data[model.value(id).name] = std::move(*datum);
  }
  return feeds;
}

}  // namespace onnxscope

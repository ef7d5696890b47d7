#include "app/services/reduce/private_data.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "core/model/schema.h"
#include "core/tensor/statistics.h"

namespace onnxscope {
namespace {

constexpr int64_t longestSetting = 16;
constexpr int64_t mostBytesMadeDense = int64_t{1} << 28;

double powerOfTwoBelow(double number) {
  return number == 0 ? 0 : std::copysign(std::exp2(std::floor(std::log2(std::abs(number)))), number);
}

// Only the signs and the power of two show through, so indices stay within their table and variances positive.
Tensor randomNumbers(const Tensor& tensor, std::mt19937_64& random) {
  const bool isWhole = !isFloating(tensor.type());
  const Statistics statistics = statisticsOf(tensor);
  const double largest = std::max(std::abs(statistics.min), std::abs(statistics.max));
  const double scale = largest == 0 ? 1 : powerOfTwoBelow(largest);
  double low = statistics.min < 0 ? -scale : 0;
  double high = statistics.min < 0 && statistics.max <= 0 ? 0 : scale;
  // A short list may be a shape, of which no size must grow.
  const bool mayBeShape = tensor.type() == ElementType::Int64 && tensor.count() <= longestSetting;
  Tensor numbers = orThrow(Tensor::allocate(ElementType::Float64, tensor.dims()));
  for (int64_t i = 0; i < numbers.count(); ++i) {
    if (mayBeShape) {
      const double bound = powerOfTwoBelow(tensor.number(i) * (1 - 1e-15));
      low = std::min(bound, 0.0);
      high = std::max(bound, 0.0);
    }
    const double number = low + (high - low) * std::ldexp(static_cast<double>(random() >> 11), -53);
    numbers.mutableAs<double>()[i] = isWhole ? std::round(number) : number;
  }
  return orThrow(numbers.cast(tensor.type()));
}

Tensor randomLike(const Tensor& tensor, std::mt19937_64& random) {
  if (tensor.type() == ElementType::String) {
    std::vector<std::string> words(tensor.count());
    for (std::string& word : words) word = fmt::format("{:08x}", random() >> 32);
    return Tensor::ofStrings(tensor.dims(), std::move(words));
  }
  for (int attempt = 0; attempt < 16; ++attempt) {
    Tensor numbers = randomNumbers(tensor, random);
    if (numbers != tensor || tensor.count() == 0) return numbers;
  }
  refuse("there are no other numbers like these");
}

Datum randomLike(Datum datum, std::mt19937_64& random) {
  if (datum.isTensor()) datum.tensor = randomLike(datum.tensor, random);
  for (Datum& item : datum.items) item = randomLike(item, random);
  return datum;
}

WeightPtr randomLike(const WeightPtr& weight, std::mt19937_64& random) {
  if (weight->isSparse() && weight->byteSize() > mostBytesMadeDense) refuse("it is too large to be made dense");
  return Weight::of(randomLike(orThrow(weight->read()), random));
}

template <class T>
void randomise(std::vector<T>& list, const Tensor& contents, std::mt19937_64& random) {
  const Tensor tensor = randomLike(contents, random);
  list.assign(tensor.as<T>().begin(), tensor.as<T>().end());
}

Attribute randomLike(Attribute attribute, std::mt19937_64& random) {
  if (attribute.name == "sparse_value" && attribute.kind == AttributeKind::SparseTensor) {
    attribute.name = "value";
    attribute.kind = AttributeKind::Tensor;
  }
  if (attribute.kind == AttributeKind::SparseTensor || attribute.kind == AttributeKind::SparseTensors)
    refuse("it has to stay sparse");
  randomise(attribute.floats, Tensor::of({std::ssize(attribute.floats)}, attribute.floats), random);
  randomise(attribute.ints, Tensor::of({std::ssize(attribute.ints)}, attribute.ints), random);
  randomise(attribute.strings, Tensor::ofStrings({std::ssize(attribute.strings)}, attribute.strings), random);
  for (WeightPtr& weight : attribute.tensors) weight = randomLike(weight, random);
  return attribute;
}

bool holdsData(const Attribute& attribute) {
  return !attribute.ints.empty() || !attribute.floats.empty() || !attribute.strings.empty() ||
         std::ranges::any_of(attribute.tensors, [](const WeightPtr& weight) { return weight->count() > 0; });
}

// It says how an operator works, as strides and epsilons do, rather than holding what a model has learnt or is for.
bool isSetting(const Model& model, const Node& node, const Attribute& attribute) {
  const OperatorSchema* schema = findSchema(model, node);
  if (!schema) return false;
  const auto formal = std::ranges::find(schema->attributes, attribute.name, &FormalAttribute::name);
  if (formal == schema->attributes.end()) return false;
  if (formal->defaultValue == attribute) return true;
  if (!node.domain.empty() || node.is("Constant") || node.is("TfIdfVectorizer") || node.is("RegexFullMatch"))
    return false;
  using enum AttributeKind;
  const bool isShortList = attribute.kind == Ints && std::ssize(attribute.ints) <= longestSetting;
  return isShortList || attribute.kind == Int || attribute.kind == Float || attribute.kind == String;
}

class PrivateDataList {
 public:
  // `place` says where the original is, in the editor or in the feeds.
  template <class Data, class Place>
  void add(std::string name, const Data& original, Place place) {
    const auto makeRandom = [&original, place, seed = all.size()]() -> Replacement {
      std::mt19937_64 random(seed);
      const Result<Data> other = guarded([&] { return randomLike(original, random); });
      if (!other) return {};
      return [place, other = *other](ModelEditor& editor, NamedData& feeds) { *place(editor, feeds) = other; };
    };
    all.push_back({std::move(name), makeRandom});
  }

  std::vector<PrivateData> all;
};

}  // namespace

std::vector<PrivateData> privateDataOf(const Piece& piece) {
  const Model& model = *piece.model;
  PrivateDataList list;
  for (const auto& [name, feed] : piece.feeds) {
    if (feed.tensor.count() > 0 || !feed.items.empty())
      list.add(name, feed, [name](ModelEditor&, NamedData& feeds) { return &feeds[name]; });
  }
  for (const ValueId id : model.allValues()) {
    const Value& value = model.value(id);
    if (value.weight && value.weight->dims() != Dims{0})
      list.add(value.name, value.weight, [id](ModelEditor& editor, NamedData&) { return &editor.value(id).weight; });
  }
  for (const NodeId id : model.allNodes()) {
    const Node& node = model.node(id);
    for (size_t i = 0; i < node.attributes.size(); ++i) {
      const Attribute& attribute = node.attributes[i];
      if (!holdsData(attribute) || isSetting(model, node, attribute)) continue;
      list.add(node.is("Constant") && node.output(0) ? model.value(node.output(0)).name
                                                     : fmt::format("{} of {}", attribute.name, model.displayName(id)),
               attribute, [id, i](ModelEditor& editor, NamedData&) { return &editor.node(id).attributes[i]; });
    }
  }
  for (const GraphId id : model.functions()) {
    const std::vector<Attribute>& defaults = model.graph(id).function->attributeDefaults;
    for (size_t i = 0; i < defaults.size(); ++i) {
      if (!holdsData(defaults[i])) continue;
      list.add(fmt::format("the default {} of {}", defaults[i].name, model.graph(id).name), defaults[i],
               [id, i](ModelEditor& editor, NamedData&) { return &editor.graph(id).function->attributeDefaults[i]; });
    }
  }
  return std::move(list.all);
}

}  // namespace onnxscope

#include "app/services/reduce/disguise.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "core/tensor/statistics.h"

namespace onnxscope {
namespace {

constexpr int64_t longestSetting = 16;

bool isSecret(ElementType type, int64_t count) {
  const bool isIndexType = type == ElementType::Int64 || type == ElementType::Int32;
  return count > (type == ElementType::String ? 0 : isIndexType ? longestSetting : 1);
}

bool isSecret(const Datum& datum) {
  return isSecret(datum.tensor.type(), datum.tensor.count()) ||
         std::ranges::any_of(datum.items, [](const Datum& item) { return isSecret(item); });
}

// Empty for one that is not a list or a tensor.
Tensor contentsOf(const Attribute& attribute) {
  switch (attribute.kind) {
    case AttributeKind::Floats: return Tensor::of({std::ssize(attribute.floats)}, attribute.floats);
    case AttributeKind::Ints: return Tensor::of({std::ssize(attribute.ints)}, attribute.ints);
    case AttributeKind::Strings: return Tensor::ofStrings({std::ssize(attribute.strings)}, attribute.strings);
    case AttributeKind::Tensor:
      return attribute.tensors.empty() ? Tensor() : orThrow(attribute.tensors.front()->read());
    default: return {};
  }
}

void setContents(Attribute& attribute, const Tensor& tensor) {
  const auto assign = [&]<class T>(std::vector<T>& list) { list.assign(tensor.as<T>().begin(), tensor.as<T>().end()); };
  switch (attribute.kind) {
    case AttributeKind::Floats: return assign(attribute.floats);
    case AttributeKind::Ints: return assign(attribute.ints);
    case AttributeKind::Strings: return assign(attribute.strings);
    default: attribute.tensors = {Weight::of(tensor)};
  }
}

void addSecretAttributes(const Model& model, const Node& node, std::vector<Secret>& secrets) {
  if (node.is("Constant")) return;
  for (size_t i = 0; i < node.attributes.size(); ++i) {
    const Tensor contents = contentsOf(node.attributes[i]);
    // The standard operators' short lists are scales, activations and the like.
    if (!isSecret(contents) || (node.domain.empty() && contents.count() <= longestSetting)) continue;
    const std::string name = fmt::format("{} of {}", node.attributes[i].name, model.displayName(node.id));
    secrets.push_back({.name = name, .node = node.id, .attribute = i});
  }
}

Tensor randomLike(const Tensor& tensor, uint64_t seed) {
  std::mt19937_64 random(seed);
  if (tensor.type() == ElementType::String) {
    std::vector<std::string> words(tensor.count());
    for (std::string& word : words) word = fmt::format("{:08x}", random() >> 32);
    return Tensor::ofStrings(tensor.dims(), std::move(words));
  }
  // Indices stay within their table, and variances positive.
  const Statistics statistics = statisticsOf(tensor);
  const bool isWhole = !isFloating(tensor.type());
  const double largest = std::max({std::abs(statistics.min), std::abs(statistics.max), 1e-30});
  const double scale = std::exp2(std::floor(std::log2(largest)));
  const double low = isWhole ? statistics.min : statistics.min < 0 ? -scale : 0;
  const double high = isWhole ? statistics.max + 1 : scale;
  Tensor numbers = orThrow(Tensor::allocate(ElementType::Float64, tensor.dims()));
  for (double& number : numbers.mutableAs<double>()) {
    number = low + (high - low) * std::ldexp(static_cast<double>(random() >> 11), -53);
    if (isWhole) number = std::floor(number);
  }
  return orThrow(numbers.cast(tensor.type()));
}

void randomise(Datum& datum, uint64_t seed) {
  if (datum.isTensor()) datum.tensor = randomLike(datum.tensor, seed);
  for (Datum& item : datum.items) randomise(item, ++seed);
}

}  // namespace

ModelPtr withoutNotes(const ModelPtr& model) {
  ModelEditor editor(model);
  editor.header().doc.clear();
  editor.header().metadata.clear();
  for (const GraphId id : model->allGraphs()) editor.graph(id).doc = editor.graph(id).extra = {};
  for (const ValueId id : model->allValues()) editor.value(id).extra.clear();
  for (const NodeId id : model->allNodes()) {
    editor.node(id).doc.clear();
    editor.node(id).metadata.clear();
    for (Attribute& attribute : editor.node(id).attributes) attribute.extra.clear();
  }
  return editor.finish();
}

std::vector<Secret> secretsOf(const Piece& piece) {
  std::vector<Secret> secrets;
  for (const ValueId id : piece.model->allValues()) {
    const std::string& name = piece.model->value(id).name;
    const WeightPtr weight = piece.model->constant(id);
    if (weight && isSecret(weight->type(), weight->count())) secrets.push_back({name, id});
    const auto feed = piece.feeds.find(name);
    if (feed != piece.feeds.end() && piece.model->findValue(name) == id && isSecret(feed->second))
      secrets.push_back({name, id, true});
  }
  for (const NodeId id : piece.model->allNodes()) addSecretAttributes(*piece.model, piece.model->node(id), secrets);
  return secrets;
}

Piece withRandomNumbers(const Piece& piece, const std::vector<Secret>& kept) {
  const Model& model = *piece.model;
  ModelEditor editor(piece.model);
  NamedData feeds = piece.feeds;
  uint64_t seed = 0;
  for (const Secret& secret : secretsOf(piece)) {
    ++seed;
    if (std::ranges::count(kept, secret) > 0) continue;
    if (secret.isFeed) {
      randomise(feeds[secret.name], seed);
    } else if (secret.node) {
      Attribute& attribute = editor.node(secret.node).attributes[secret.attribute];
      setContents(attribute, randomLike(contentsOf(attribute), seed));
    } else {
      const Tensor tensor = randomLike(orThrow(model.constant(secret.value)->read()), seed);
      const NodeId constant = model.producer(secret.value);
      if (constant) editor.node(constant).attributes = {Attribute::ofTensor("value", tensor)};
      if (!constant) editor.value(secret.value).weight = Weight::of(tensor);
    }
  }
  return {editor.finish(), std::move(feeds)};
}

}  // namespace onnxscope

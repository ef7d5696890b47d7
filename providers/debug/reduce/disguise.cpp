#include "providers/debug/reduce/disguise.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "core/base/limits.h"
#include "core/tensor/statistics.h"

namespace onnxscope {
namespace {

bool isSecret(ElementType type, int64_t count) {
  const bool isIndexType = type == ElementType::Int64 || type == ElementType::Int32;
  return count > (type == ElementType::String ? 0 : isIndexType ? limits::rank / 4 : 1);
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
    if (feed != piece.feeds.end() && piece.model->findValue(name) == id &&
        isSecret(feed->second.tensor.type(), feed->second.tensor.count()))
      secrets.push_back({name, id, true});
  }
  return secrets;
}

Piece withRandomNumbers(const Piece& piece, const std::vector<Secret>& kept) {
  const Model& model = *piece.model;
  ModelEditor editor(piece.model);
  NamedData feeds = piece.feeds;
  for (const auto& [name, id, isFeed] : secretsOf(piece)) {
    if (std::ranges::count(kept, id, &Secret::value) > 0) continue;
    const Tensor tensor = randomLike(isFeed ? feeds[name].tensor : orThrow(model.constant(id)->read()), id.index);
    if (isFeed)
      feeds[name] = tensor;
    else if (const NodeId constant = model.producer(id))
      editor.node(constant).attributes = {Attribute::ofTensor("value", tensor)};
    else
      editor.value(id).weight = Weight::of(tensor);
  }
  return {editor.finish(), std::move(feeds)};
}

}  // namespace onnxscope

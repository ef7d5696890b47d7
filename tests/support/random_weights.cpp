#include "tests/support/random_weights.h"

#include <cmath>
#include <random>

#include "core/model/editor.h"
#include "tests/support/models.h"

namespace onnxscope {

Tensor randomTensor(const Dims& dims, unsigned seed, float deviation) {
  std::mt19937 random(seed);
  std::normal_distribution<float> normal(0, deviation);
  Tensor tensor = Tensor::allocate(ElementType::Float32, dims).value();
  for (float& number : tensor.mutableAs<float>()) number = normal(random);
  return tensor;
}

ModelPtr modelWithWeights(std::string_view text, const std::map<std::string, Tensor>& given) {
  const ModelPtr model = modelFromText(text);
  ModelEditor editor(model);
  for (const ValueId id : model->feedInputs()) {
    const Value& input = model->value(id);
    if (!input.name.starts_with('w')) continue;
    Dims dims;
    for (const DeclaredDim& dim : input.declared.shape.value()) dims.push_back(dim.size.value());
    const int64_t terms = dims.size() == 2 ? dims[0] : elementCount(dims).value() / dims[0];
    const auto found = given.find(input.name);
    editor.value(id).weight = Weight::of(
        found != given.end() ? found->second : randomTensor(dims, id.index, 1 / std::sqrt(static_cast<float>(terms))));
    editor.value(id).declared = {};
    std::erase(editor.mainGraph().inputs, id);
    editor.mainGraph().initializers.push_back(id);
  }
  return editor.finish();
}

std::vector<NamedData> randomFeeds(const Dims& dims, int count, unsigned seed) {
  std::vector<NamedData> feeds;
  for (int i = 0; i < count; ++i) feeds.push_back({{"x", randomTensor(dims, seed + i)}});
  return feeds;
}

}  // namespace onnxscope

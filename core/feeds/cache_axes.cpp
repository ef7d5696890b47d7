#include "core/feeds/cache_axes.h"

#include <map>

#include "core/feeds/input_type.h"

namespace onnxscope {
namespace {

std::vector<Place> dynamicAxesOfCache(const Model& model, ValueId input) {
  const Pattern pattern = patternOf(model.value(input).declared).value_or(Pattern());
  std::vector<Place> axes;
  for (int axis = 0; axis < std::ssize(pattern); ++axis) {
    if (pattern[axis] == anySize) axes.push_back({input, axis});
  }
  return axes;
}

}  // namespace

std::vector<CacheAxisPair> cacheAxisPairs(const Model& model) {
  static const std::map<std::string, std::string> valueWordOf{{"k", "v"}, {"key", "value"}, {"keys", "values"}};
  constexpr size_t mostWords = 16;
  std::map<std::vector<std::string>, ValueId> caches;
  for (const ValueId input : model.feedInputs()) {
    const std::string& name = model.value(input).name;
    if (hasWord(name, {"cache", "cached", "caches", "kv", "past", "prev", "state"})) caches[wordsOf(name)] = input;
  }
  std::vector<CacheAxisPair> pairs;
  for (const auto& [words, key] : caches) {
    for (size_t i = 0; i < words.size() && words.size() <= mostWords; ++i) {
      if (!valueWordOf.contains(words[i])) continue;
      std::vector<std::string> other = words;
      other[i] = valueWordOf.at(words[i]);
      if (!caches.contains(other)) continue;
      // In order rather than by position, since some decoders keep their keys transposed.
      const std::vector<Place> keyAxes = dynamicAxesOfCache(model, key);
      const std::vector<Place> valueAxes = dynamicAxesOfCache(model, caches.at(other));
      if (keyAxes.size() != valueAxes.size()) continue;
      for (size_t axis = 0; axis < keyAxes.size(); ++axis) pairs.push_back({keyAxes[axis], valueAxes[axis]});
    }
  }
  return pairs;
}

}  // namespace onnxscope

#include <algorithm>
#include <set>

#include "core/model/weight_data.h"
#include "core/passes/simplify/rules.h"

namespace onnxscope::rewrite {
namespace {

constexpr int64_t sampleLength = 512;

size_t hashOfData(const Tensor& tensor) {
  const std::hash<std::string_view> hash;
  if (tensor.type() != ElementType::String)
    return hash({reinterpret_cast<const char*>(tensor.bytes().data()), tensor.bytes().size()});
  size_t sum = 0;
  for (const std::string& text : tensor.as<std::string>()) sum = sum * 31 + hash(text);
  return sum;
}

// In strips, so that both matrices are read from the cache.
bool isTransposeOf(const Tensor& a, const Tensor& b) {
  constexpr int64_t strip = 32;
  const int64_t rows = a.dims()[0];
  const int64_t columns = a.dims()[1];
  const auto compare = [&]<class Bits>(Bits) {
    const std::span<const Bits> x = a.as<Bits>();
    const std::span<const Bits> y = b.as<Bits>();
    for (int64_t top = 0; top < rows; top += strip)
      for (int64_t column = 0; column < columns; ++column)
        for (int64_t row = top; row < std::min(top + strip, rows); ++row)
          if (x[row * columns + column] != y[column * rows + row]) return false;
    return true;
  };
  return bitWidth(a.type()) == 32 ? compare(uint32_t{}) : compare(uint16_t{});
}

// Those that rewritable nodes read, in the order of their first use.
std::vector<ValueId> constantsInUse(Rewriter& rewriter) {
  std::vector<ValueId> constants;
  std::set<ValueId> listed;
  for (const NodeId id : rewritableNodes(rewriter)) {
    for (const ValueId input : rewriter.node(id).inputs) {
      const WeightPtr weight = rewriter.constant(input);
      if (!weight || weight->isSparse() || isDerived(*weight) || rewriter.isOutput(input)) continue;
      if (listed.insert(input).second) constants.push_back(input);
    }
  }
  return constants;
}

class WeightMerger {
 public:
  WeightMerger(Rewriter& rewriter, Tally& tally, const Progress& progress)
      : rewriter_(rewriter), tally_(tally), progress_(progress) {}

  // Most weights differ in a short sample, so that only likely twins are read whole.
  void mergeEqual(const std::vector<ValueId>& constants) {
    std::map<std::tuple<GraphId, ElementType, Dims, size_t>, std::vector<ValueId>> alike;
    for (const ValueId id : constants) {
      if (progress_.cancelled()) return;
      const WeightPtr weight = rewriter_.constant(id);
      const int64_t length = std::min(weight->count(), sampleLength);
      if (const Result<Tensor> sample = readElements(*weight, (weight->count() - length) / 2, length))
        alike[{rewriter_.value(id).graph, weight->type(), weight->dims(), hashOfData(*sample)}].push_back(id);
    }
    for (const auto& [key, group] : alike)
      if (group.size() > 1) mergeWithin(group);
  }

  // Exporters store an embedding that is tied to the output layer a second time, transposed.
  void mergeTransposed(const std::vector<ValueId>& constants, int64_t leastBytes) {
    std::multimap<Dims, ValueId> earlier;
    for (const ValueId id : constants) {
      const WeightPtr weight = rewriter_.constant(id);
      if (!weight || weight->dims().size() != 2 || weight->byteSize() <= leastBytes || progress_.cancelled()) continue;
      if (rewriter_.value(id).graph != rewriter_.base().mainGraph().id || !isFloating(weight->type())) continue;
      const auto [first, last] = earlier.equal_range({weight->dims()[1], weight->dims()[0]});
      const auto twin = std::find_if(
          first, last, [&](const auto& other) { return areTransposes(*rewriter_.constant(other.second), *weight); });
      if (twin == last) {
        earlier.emplace(weight->dims(), id);
        continue;
      }
      NodeBuilder builder(rewriter_, rewriter_.value(id).graph, rewriter_.value(id).name);
      merge(id, builder.add("Transpose", {twin->second}, {Attribute::ofInts("perm", {1, 0})}));
    }
  }

 private:
  void merge(ValueId duplicate, ValueId kept) {
    rewriter_.replace(duplicate, kept);
    rewriter_.prune(duplicate);
    ++tally_.applied["Merge duplicate weights"];
  }

  void mergeWithin(const std::vector<ValueId>& group) {
    std::unordered_map<size_t, ValueId> firstByHash;
    for (const ValueId id : group) {
      if (progress_.cancelled()) return;
      const Result<Tensor> data = rewriter_.constant(id)->read();
      if (!data) continue;
      const auto [first, isNew] = firstByHash.try_emplace(hashOfData(*data), id);
      if (isNew) continue;
      const Result<Tensor> firstData = rewriter_.constant(first->second)->read();
      if (firstData && *firstData == *data) merge(id, first->second);
    }
  }

  static bool areTransposes(const Weight& a, const Weight& b) {
    if (a.type() != b.type() || (bitWidth(a.type()) != 16 && bitWidth(a.type()) != 32)) return false;
    const int64_t rows = a.dims()[0];
    const int64_t columns = a.dims()[1];
    const auto middleOfA = readElements(a, rows / 2 * columns + columns / 3, 1);
    const auto middleOfB = readElements(b, columns / 3 * rows + rows / 2, 1);
    if (!middleOfA || !middleOfB || *middleOfA != *middleOfB) return false;
    const Result<Tensor> first = a.read();
    const Result<Tensor> second = b.read();
    return first && second && isTransposeOf(*first, *second);
  }

  Rewriter& rewriter_;
  Tally& tally_;
  const Progress& progress_;
};

}  // namespace

Result<> mergeDuplicateWeights(Rewriter& rewriter, int64_t leastTransposedBytes, Tally& tally,
                               const Progress& progress) {
  const std::vector<ValueId> constants = constantsInUse(rewriter);
  for (const ValueId id : constants)
    if (rewriter.makeInitializer(id)) ++tally.applied["Store a Constant node as a weight"];
  WeightMerger merger(rewriter, tally, progress);
  merger.mergeEqual(constants);
  merger.mergeTransposed(constants, leastTransposedBytes);
  if (progress.cancelled()) return cancelled();
  return {};
}

}  // namespace onnxscope::rewrite

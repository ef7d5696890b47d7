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

// Some rows of the tall matrix at a time, against those columns of the wide one.
template <class Bits>
bool isTransposeOf(const Weight& tall, const Weight& wide) {
  const int64_t rows = tall.dims()[0];
  const int64_t columns = tall.dims()[1];
  constexpr int64_t rowsAtOnce = 1024;
  for (int64_t top = 0; top < rows; top += rowsAtOnce) {
    const int64_t height = std::min(rowsAtOnce, rows - top);
    const Result<Tensor> block = readElements(tall, top * columns, height * columns);
    for (int64_t column = 0; column < columns; ++column) {
      const Result<Tensor> strip = readElements(wide, column * rows + top, height);
      if (!block || !strip) return false;
      for (int64_t row = 0; row < height; ++row)
        if (block->as<Bits>()[row * columns + column] != strip->as<Bits>()[row]) return false;
    }
  }
  return true;
}

// One that can be read in parts at no further cost.
WeightPtr forReadingInParts(const WeightPtr& weight) {
  if (readsInParts(*weight)) return weight;
  Result<Tensor> whole = weight->read();
  return whole ? Weight::of(std::move(*whole)) : weight;
}

bool areTransposes(WeightPtr a, WeightPtr b) {
  const int bits = bitWidth(a->type());
  if (a->type() != b->type() || (bits != 16 && bits != 32)) return false;
  if (a->dims()[0] < a->dims()[1]) std::swap(a, b);
  const int64_t rows = a->dims()[0];
  const int64_t columns = a->dims()[1];
  const auto middleOfA = readElements(*a, rows / 2 * columns + columns / 3, 1);
  const auto middleOfB = readElements(*b, columns / 3 * rows + rows / 2, 1);
  if (!middleOfA || !middleOfB || *middleOfA != *middleOfB) return false;
  a = forReadingInParts(a);
  b = forReadingInParts(b);
  return bits == 32 ? isTransposeOf<uint32_t>(*a, *b) : isTransposeOf<uint16_t>(*a, *b);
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
          first, last, [&](const auto& other) { return areTransposes(rewriter_.constant(other.second), weight); });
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

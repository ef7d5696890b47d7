#include "core/feeds/decoding/loop.h"

#include <algorithm>

#include "core/base/guarded.h"
#include "core/feeds/decoding/rows_first.h"
#include "core/tensor/ranking.h"

namespace onnxscope::decoding {
namespace {

// Whether the feeds go on to hold the old tokens too, or only the new ones.
enum class Old { Kept, Dropped };

Tensor tensorLike(const Tensor& fed, Dims dims, const std::vector<double>& values) {
  return orThrow(Tensor::of(std::move(dims), values).cast(fed.type()));
}

// Appends `added` elements to each row of the last axis. `next` gets the row, its last value and the new one's index.
template <class Next>
Tensor withLongerRows(const Tensor& fed, int64_t added, Old old, Next next) {
  Dims dims = fed.rank() > 0 ? fed.dims() : Dims{1};
  const int64_t width = std::exchange(dims.back(), 1);
  const int64_t rows = *elementCount(dims);
  dims.back() = (old == Old::Kept ? width : 0) + added;
  const Tensor before = orThrow(fed.cast(ElementType::Float64));
  std::vector<double> values;
  for (int64_t row = 0; row < rows; ++row) {
    const auto kept = before.as<double>().subspan(row * width, width);
    if (old == Old::Kept) values.insert(values.end(), kept.begin(), kept.end());
    for (int64_t index = 0; index < added; ++index) values.push_back(next(row, kept.empty() ? 0 : kept.back(), index));
  }
  return tensorLike(fed, fed.rank() == 0 && dims.back() == 1 ? Dims{} : dims, values);
}

Tensor plus(const Tensor& fed, int64_t added) {
  std::vector<double> values;
  for (int64_t i = 0; i < fed.count(); ++i) values.push_back(fed.number(i) + static_cast<double>(added));
  return tensorLike(fed, fed.dims(), values);
}

// A mask of fixed size has its unused positions at the end. Nothing if there are too few of them.
std::optional<Tensor> filledMask(const Tensor& mask, int64_t added) {
  const int64_t width = mask.rank() > 0 ? mask.dims().back() : 0;
  std::vector<double> values;
  for (int64_t i = 0; i < mask.count(); ++i) values.push_back(mask.number(i));
  for (auto row = values.begin(); width > 0 && row != values.end(); row += width) {
    auto unused = row + width;
    while (unused != row && unused[-1] == 0) --unused;
    if (unused == row || row + width - unused < added) return {};
    std::fill_n(unused, added, 1);
  }
  return tensorLike(mask, mask.dims(), values);
}

Tensor longerMask(const Tensor& mask, const Binding& binding, int64_t added) {
  if (const auto filled = binding.axis == Binding::noAxis ? filledMask(mask, added) : std::nullopt) return *filled;
  // A mask with no 1 in it is one that marks what is hidden.
  bool hasOnes = mask.count() == 0;
  for (int64_t i = 0; i < mask.count() && !hasOnes; ++i) hasOnes = mask.number(i) == 1;
  return withLongerRows(mask, added, Old::Kept, [hasOnes](int64_t, double, int64_t) { return hasOnes ? 1.0 : 0.0; });
}

// Each new token sees what the last one saw, and the new ones up to itself.
Tensor longerCausalMask(const Tensor& mask, int64_t added, Old old) {
  if (mask.rank() < 2 || mask.count() == 0) refuse("a causal mask needs an axis of queries and an axis of keys");
  Dims dims = mask.dims();
  const int64_t keys = dims.back();
  const int64_t queries = dims.end()[-2];
  const double visible = mask.number(mask.count() - 1);
  const double hidden = visible == 0 && isFloating(mask.type()) ? hiddenScore : 1 - visible;
  const int64_t firstQuery = old == Old::Kept ? 0 : queries;
  std::vector<double> values;
  for (int64_t first = 0; first < mask.count(); first += queries * keys) {
    for (int64_t query = firstQuery; query < queries + added; ++query) {
      const int64_t row = first + std::min(query, queries - 1) * keys;
      for (int64_t key = 0; key < keys; ++key) values.push_back(mask.number(row + key));
      for (int64_t key = 0; key < added; ++key) values.push_back(key <= query - queries ? visible : hidden);
    }
  }
  dims.back() += added;
  dims.end()[-2] += added - firstQuery;
  return tensorLike(mask, dims, values);
}

Tensor withNewTokens(const Tensor& fed, const Binding& binding, std::span<const StepTokens> steps, Old old) {
  const auto token = [steps](int64_t row, double, int64_t step) { return static_cast<double>(steps[step].at(row)); };
  if (binding.axis != Binding::noAxis) return withLongerRows(fed, std::ssize(steps), old, token);
  if (old == Old::Kept) refuse("the model takes one token at a time");
  return tensorLike(fed, fed.dims(), {steps.front().begin(), steps.front().end()});
}

void append(const Loop& loop, NamedData& feeds, std::span<const StepTokens> steps, Old old) {
  const int64_t added = std::ssize(steps);
  const int64_t cached = old == Old::Kept ? 0 : tokenCount(loop, feeds);
  const auto following = [](int64_t, double last, int64_t index) { return last + 1 + static_cast<double>(index); };
  const auto same = [](int64_t, double last, int64_t) { return last; };
  for (const auto& [name, binding] : loop.inputs) {
    const auto feed = binding.isCache() ? feeds.end() : feeds.find(name);
    if (feed == feeds.end() || !feed->second.isTensor()) continue;
    Tensor fed = rowsFirst(feed->second.tensor, binding);
    switch (binding.role) {
      case Role::Tokens:
        if (!steps.front().empty()) fed = withNewTokens(fed, binding, steps, old);
        break;
      case Role::Mask: fed = longerMask(fed, binding, added); break;
      case Role::CausalMask: fed = longerCausalMask(fed, added, old); break;
      case Role::Positions:
        fed = binding.axis == Binding::noAxis ? plus(fed, cached) : withLongerRows(fed, added, old, following);
        break;
      case Role::PerToken: fed = withLongerRows(fed, added, old, same); break;
      case Role::PastLength: fed = plus(fed, cached); break;
      case Role::TotalLength: fed = plus(fed, added); break;
      default: break;
    }
    feed->second.tensor = rowsFirst(fed, binding);
  }
}

Tensor cacheWithAppended(const Tensor& cache, const Tensor& added, const Binding& binding) {
  if (cache.count() == 0) return added;
  Dims dims = cache.dims();
  const bool hasAxis = added.rank() == cache.rank() && binding.axis < cache.rank();
  if (hasAxis) dims[binding.axis] = added.dims()[binding.axis];
  if (!hasAxis || dims != added.dims() || added.type() != cache.type() || cache.type() == ElementType::String)
    refuse("{} does not fit the cache that it is appended to", binding.source);
  dims[binding.axis] += cache.dims()[binding.axis];
  Tensor whole = orThrow(Tensor::allocate(cache.type(), dims));
  const auto blocks = static_cast<size_t>(*elementCount({dims.begin(), dims.begin() + binding.axis}));
  auto end = whole.mutableBytes().begin();
  for (size_t block = 0; block < blocks; ++block) {
    for (const auto part : {cache.bytes(), added.bytes()})
      end = std::ranges::copy(part.subspan(block * (part.size() / blocks), part.size() / blocks), end).out;
  }
  return whole;
}

const Tensor* fedTokens(const Loop& loop, const NamedData& feeds) {
  const auto feed = feeds.find(loop.inputWith(Role::Tokens));
  return feed == feeds.end() || !feed->second.isTensor() ? nullptr : &feed->second.tensor;
}

}  // namespace

std::string Loop::inputWith(Role role) const {
  const auto found = std::ranges::find(inputs, role, [](const auto& input) { return input.second.role; });
  return found == inputs.end() ? "" : found->first;
}

int64_t tokenCount(const Loop& loop, const NamedData& feeds) {
  const Tensor* tokens = fedTokens(loop, feeds);
  if (tokens == nullptr || tokens->rank() == 0) return 1;
  const Binding& binding = loop.inputs.at(loop.inputWith(Role::Tokens));
  if (binding.axis == Binding::noAxis) return 1;
  return isSequenceFirst(binding, tokens->dims().size()) ? tokens->dims().front() : tokens->dims().back();
}

int64_t rowCount(const Loop& loop, const NamedData& feeds) {
  const Tensor* tokens = fedTokens(loop, feeds);
  return tokens == nullptr ? 1 : tokens->count() / std::max<int64_t>(tokenCount(loop, feeds), 1);
}

Result<std::vector<float>> logitsOf(const Loop& loop, const NamedData& outputs, int64_t rows, int64_t row,
                                    int64_t back) {
  const auto output = outputs.find(loop.logits);
  if (output == outputs.end()) return fail("The model has no output named {}", loop.logits);
  const Tensor& logits = output->second.tensor;
  const int64_t vocabulary = logits.rank() > 0 && isFloating(logits.type()) ? logits.dims().back() : 0;
  const int64_t positions = vocabulary > 0 && rows > 0 ? logits.count() / vocabulary / rows : 0;
  if (positions <= back || positions * vocabulary * rows != logits.count()) {
    return fail("{} is {}, which holds no scores for the next token of a batch of {}", loop.logits,
                datumText(output->second), rows);
  }
  const auto tokens = loop.inputs.find(loop.inputWith(Role::Tokens));
  const bool hasRowsSecond =
      tokens != loop.inputs.end() && tokens->second.axis == 0 && logits.rank() == 3 && logits.dims()[1] == rows;
  const int64_t position = positions - 1 - back;
  return floatsOf(logits, (hasRowsSecond ? position * rows + row : row * positions + position) * vocabulary,
                  vocabulary);
}

Result<StepTokens> likeliestTokens(const Loop& loop, const NamedData& feeds, const NamedData& outputs) {
  return guarded([&] {
    StepTokens tokens;
    const int64_t rows = loop.choosesTokens() ? rowCount(loop, feeds) : 0;
    for (int64_t row = 0; row < rows; ++row)
      tokens.push_back(rankScores(orThrow(logitsOf(loop, outputs, rows, row)), 1).front().index);
    return tokens;
  });
}

Result<> advance(const Loop& loop, NamedData& feeds, const NamedData& outputs, const StepTokens& tokens) {
  return guarded([&] {
    append(loop, feeds, {&tokens, 1}, loop.has(Role::Cache) ? Old::Dropped : Old::Kept);
    const auto flag = feeds.find(loop.inputWith(Role::UseCache));
    const bool hasFlag = flag != feeds.end() && flag->second.tensor.count() > 0;
    const bool ignoredCaches = hasFlag && flag->second.tensor.number(0) == 0;
    for (const auto& [name, binding] : loop.inputs) {
      if (!binding.isCache()) continue;
      const auto output = outputs.find(binding.source);
      if (output == outputs.end()) refuse("The model has no output named {}", binding.source);
      Datum& cache = feeds[name];
      if (binding.appends) {
        cache = cacheWithAppended(cache.tensor, output->second.tensor, binding);
      } else if (binding.role == Role::Cache || ignoredCaches || byteSize(cache) == 0) {
        cache = output->second;
      }
    }
    if (ignoredCaches) flag->second = plus(flag->second.tensor, 1);
  });
}

Result<NamedData> withTokensAppended(const Loop& loop, NamedData feeds, std::span<const StepTokens> steps) {
  return guarded([&] {
    if (!steps.empty()) append(loop, feeds, steps, Old::Kept);
    return std::move(feeds);
  });
}

}  // namespace onnxscope::decoding

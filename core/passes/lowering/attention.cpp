#include <cmath>
#include <limits>

#include "core/passes/lowering/families.h"

// ONNX Runtime's attentions, as its CPU kernels compute them. Queries, keys and values are held as
// [batch, heads, tokens, head size], and scores as [batch, heads, queries, keys].
namespace onnxscope::lowering {
namespace {

struct Attention {
  Var query;
  Var key;
  Var value;
  int64_t headSize = 0;
  int64_t outputWidth = 0;
  float softcap = 0;
  Vars biases;  // Added to the scores. Any may be empty.
  Var visible;  // Whether a query sees a key; empty if all do.
  Var sink;     // For each head, a score that takes part in the Softmax and has no value.
};

// Gives [batch, queries, width]. The scores are in float32, where a mask of -10000 or less cannot overflow.
Var attend(Builder& b, const Attention& of) {
  const float given = b.real("scale", 0);
  const double scale = given != 0 ? given : 1 / std::sqrt(static_cast<double>(of.headSize));
  Var scores = widened(matMul(of.query * scale, transpose(of.key, {0, 1, 3, 2})));
  if (of.softcap > 0) scores = unary("Tanh", scores / of.softcap) * of.softcap;
  for (const Var& bias : of.biases)
    if (bias) scores = scores + widened(bias);
  if (of.visible) scores = where(of.visible, scores, std::numeric_limits<float>::lowest());
  if (of.sink) scores = concat({scores, expand(widened(of.sink), shapeOf(slice(scores, 3, 0, 1)))}, 3);
  Var weights = softmaxOfLastAxis(scores);
  if (of.sink) weights = slice(weights, 3, 0, -1);
  const Var mixed = matMul(cast(weights, of.value.type), of.value);
  return reshape(transpose(mixed, {0, 2, 1, 3}), {0, 0, of.outputWidth});
}

int64_t headSizeOf(int64_t width, int64_t heads) {
  require(heads > 0 && width > 0 && width % heads == 0, "its heads do not divide its width");
  return width / heads;
}

Var splitIntoHeads(Var x, int64_t heads, int64_t width) {
  return transpose(reshape(x, {0, 0, heads, headSizeOf(width, heads)}), {0, 2, 1, 3});
}

// From a list with an entry for each row of the batch, to the rank of the scores.
Var byRow(Var list) { return reshape(cast(list, ElementType::Int64), {-1, 1, 1, 1}); }

// A list holds where each row's tokens end. If it is twice as long as the batch, where they start follows.
Var keysWithinLengths(Var lengths, Var input, Var keyCount) {
  Builder& b = *input.builder;
  const Var keys = range(keyCount);
  if (haveSameSize(lengths, 0, input, 0)) return less(keys, byRow(lengths));
  const Var batch = sizeOf(input, 0);
  const Var starts = slice(concat({lengths, lengths}, 0), 0, batch, batch * 2);
  const Var hasStarts = cast(equal(sizeOf(lengths, 0), batch * 2), lengths.type);
  return both(less(keys, byRow(slice(lengths, 0, b.scalar(0), batch))), negated(less(keys, byRow(starts * hasStarts))));
}

Var paddingBias(Builder& b, Var mask, Var input, Var key) {
  const float filter = b.real("mask_filter_value", -10000);
  if (!mask) return mask;
  const int64_t rank = knownRank(mask);
  require(rank >= 1 && rank <= 3, "its mask has a rank that the CPU kernel does not take");
  const Var kept = rank == 1 ? keysWithinLengths(mask, input, sizeOf(key, 2))
                             : unsqueeze(greater(mask, 0.0), rank == 2 ? Dims{1, 2} : Dims{1});
  return where(kept, b.number(0, ElementType::Float32), filter);
}

// Empty unless the node is unidirectional. The last query sees every key, even if there are more keys than queries.
Var causalMask(Builder& b, Var input, Var pastKey, Var key) {
  if (b.integer("unidirectional", 0) != 1) return {};
  const Var queries = sizeOf(input, 1);
  const Var keys = sizeOf(key, 2);
  const Var counts = range(queries) + 1;
  const Var seen = where(less(counts, queries), pastKey ? counts + sizeOf(pastKey, 2) : counts, keys);
  return less(range(keys), unsqueeze(seen, {1}));
}

struct ProjectingInputs {
  Var input;
  Var weights;
  Var bias;
  Var mask;
  Var past;
  Var scoreBias;
};

// `columns` is the width of the weights, which hold the query's, the key's and the value's side by side.
Vars projectAndAttend(Builder& b, const ProjectingInputs& in, int64_t columns) {
  require(b.integer("do_rotary", 0) == 0, "the CPU kernel has no rotary embedding");
  require(b.integer("past_present_share_buffer", 0) == 0, "its cache is a shared buffer");
  b.ignore({"rotary_embedding_dim"});
  const int64_t heads = b.integer("num_heads", 0);
  Dims widths = b.integers("qkv_hidden_sizes");
  if (widths.empty()) widths.assign(3, columns / 3);
  require(widths.size() == 3 && widths[0] + widths[1] + widths[2] == columns, "its widths do not fit its weights");

  const Var projected = matMul(in.input, in.weights) + in.bias;
  Vars parts;
  for (int64_t start = 0; const int64_t width : widths) {
    parts.push_back(splitIntoHeads(slice(projected, 2, start, start + width), heads, width));
    start += width;
  }
  const Var pastKey = in.past ? gather(in.past, b.scalar(0)) : Var();
  const Var key = in.past ? concat({pastKey, parts[1]}, 2) : parts[1];
  const Var value = in.past ? concat({gather(in.past, b.scalar(1)), parts[2]}, 2) : parts[2];
  const Var output = attend(b, {.query = parts[0],
                                .key = key,
                                .value = value,
                                .headSize = headSizeOf(widths[0], heads),
                                .outputWidth = widths[2],
                                .biases = {in.scoreBias, paddingBias(b, in.mask, in.input, key)},
                                .visible = causalMask(b, in.input, pastKey, key)});
  return {output, concat({unsqueeze(key, {0}), unsqueeze(value, {0})}, 0)};
}

Vars projectingAttention(Builder& b) {
  return projectAndAttend(
      b, {b.input(0), b.input(1), b.optionalInput(2), b.optionalInput(3), b.optionalInput(4), b.optionalInput(5)},
      knownSize(b.input(1), 1));
}

Vars quantizedAttention(Builder& b) {
  const Var bias = b.input(2);
  const auto floats = [&](size_t integers, size_t scale, size_t zeroPoint) {
    return (cast(b.input(integers), bias.type) - cast(b.optionalInput(zeroPoint), bias.type)) * b.input(scale);
  };
  return projectAndAttend(b, {floats(0, 3, 6), floats(1, 4, 7), bias, b.optionalInput(5), b.optionalInput(8)},
                          knownSize(b.input(1), 1));
}

Vars multiHeadAttention(Builder& b) {
  const Var query = b.input(0);
  const Var bias = b.optionalInput(3);
  const Var pastKey = b.optionalInput(6);
  const int64_t heads = b.integer("num_heads", 0);
  // The keys and values of an encoder come in heads, and have their bias already.
  const bool areInHeads = knownRank(b.input(1)) == 4;
  require(knownRank(query) == 3 && (areInHeads || knownRank(b.input(1)) == 3), "its inputs are packed");
  require(!areInHeads || !(pastKey || b.isRead(1) || b.isRead(2)), "it has a cache beside keys that are in heads");
  require(!pastKey || (b.node.output(1) && b.node.output(2)), "it takes a cache and gives none");
  const int64_t width = knownSize(query, 2);
  const int64_t valueWidth = areInHeads ? heads * knownSize(b.input(2), 3) : knownSize(b.input(2), 2);
  const auto inHeads = [&](Var x, int64_t start, int64_t size) {
    return splitIntoHeads(bias ? x + slice(bias, 0, start, start + size) : x, heads, size);
  };
  Var key = areInHeads ? b.input(1) : inHeads(b.input(1), width, width);
  Var value = areInHeads ? b.input(2) : inHeads(b.input(2), 2 * width, valueWidth);
  if (pastKey) {
    key = concat({pastKey, key}, 2);
    value = concat({b.input(7), value}, 2);
  }
  const Var output = attend(b, {.query = inHeads(query, 0, width),
                                .key = key,
                                .value = value,
                                .headSize = headSizeOf(width, heads),
                                .outputWidth = valueWidth,
                                .biases = {b.optionalInput(5), paddingBias(b, b.optionalInput(4), query, key)},
                                .visible = causalMask(b, query, pastKey, key)});
  return {output, key, value};
}

struct Rotation {
  // The tables have a row for each position, and `positions` is [batch or 1, 1, tokens].
  Rotation(Var cosines, Var sines, Var positions, bool interleaved)
      : cos(gather(cosines, positions)),
        sin(gather(sines, positions)),
        pairs(knownSize(cosines, 1)),
        isInterleaved(interleaved) {}

  Var of(Var x, int64_t headSize) const {
    require(2 * pairs <= headSize, "its rotary tables are wider than a head");
    const Var first = isInterleaved ? slice(x, 3, 0, 2 * pairs, 2) : slice(x, 3, 0, pairs);
    const Var second = isInterleaved ? slice(x, 3, 1, 2 * pairs, 2) : slice(x, 3, pairs, 2 * pairs);
    Vars parts{first * cos - second * sin, second * cos + first * sin};
    if (isInterleaved)
      parts = {reshape(concat({unsqueeze(parts[0], {4}), unsqueeze(parts[1], {4})}, 4), {0, 0, 0, 2 * pairs})};
    if (2 * pairs < headSize) parts.push_back(slice(x, 3, 2 * pairs, headSize));
    return concat(parts, 3);
  }

  Var cos;
  Var sin;
  int64_t pairs;
  bool isInterleaved;
};

Vars rotaryEmbedding(Builder& b) {
  require(b.real("scale", 1) == 1 && b.integer("is_packed_batching", 0) == 0, "it is scaled or packed");
  const Var x = b.input(0);
  const Var given = b.input(1);
  const bool isInHeads = knownRank(x) == 4;
  const bool isOffset = knownRank(given) < 2;
  require(!isOffset || hasOneElement(given), "its positions are neither an offset nor a matrix");
  const Var positions =
      isOffset ? reshape(range(sizeOf(x, isInHeads ? 2 : 1)) + given, {1, 1, -1}) : unsqueeze(given, {1});
  const Rotation rotation(b.input(2), b.input(3), positions, b.integer("interleaved", 0) == 1);

  const int64_t width = knownSize(x, -1);
  const int64_t rotated = b.integer("rotary_embedding_dim", 0);
  const int64_t heads = b.integer("num_heads", 0);
  const int64_t headSize = isInHeads ? width : rotated == 0 ? 2 * rotation.pairs : headSizeOf(width, heads);
  require(2 * rotation.pairs == (rotated == 0 ? headSize : rotated), "its tables do not fit what is rotated");
  if (isInHeads) return {rotation.of(x, headSize)};
  const Var turned = rotation.of(splitIntoHeads(x, headSizeOf(width, headSize), width), headSize);
  return {reshape(transpose(turned, {0, 2, 1, 3}), {0, 0, width})};
}

// A cache may be a buffer that is longer than what it holds, and each row holds a number of its own, `held`. The new
// tokens go right after those, and zeros fill the rest.
Var writtenToCache(Var past, Var fresh, Var held, Var total) {
  if (!past) return fresh;
  const Var capacity = sizeOf(past, 2);
  const Var places = unsqueeze(range(where(less(capacity, total), total, capacity)), {1});
  const Var isUsed = less(places, held + sizeOf(fresh, 2));
  const Var sources = where(less(places, held), places, where(isUsed, places - held + capacity, 0.0));
  return where(isUsed, gatherAlong(concat({past, fresh}, 2), sources, 2), 0.0);
}

Vars groupQueryAttention(Builder& b) {
  require(b.text("k_quant_type", "NONE") == "NONE" && b.text("v_quant_type", "NONE") == "NONE",
          "its cache is quantised");
  require(b.integer("qk_output", 0) == 0, "it gives its scores");
  const Var input = b.input(0);
  const int64_t heads = b.integer("num_heads", 0);
  const int64_t keyHeads = b.integer("kv_num_heads", 0);
  const int64_t groupSize = headSizeOf(heads, keyHeads);
  const bool isPacked = !b.optionalInput(1);
  const int64_t headSize = headSizeOf(knownSize(input, 2), isPacked ? heads + 2 * keyHeads : heads);
  const auto part = [&](size_t slot, int64_t firstHead, int64_t count) {
    const Var x = isPacked ? slice(input, 2, firstHead * headSize, (firstHead + count) * headSize) : b.input(slot);
    return splitIntoHeads(x, count, count * headSize);
  };
  Var query = part(0, 0, heads);
  Var key = part(1, heads, keyHeads);

  // The lengths count the new tokens too, less one. In a prompt that is padded on the right, they are fewer than those.
  const Var tokens = sizeOf(input, 1);
  const Var lengths = byRow(b.input(5)) + 1;
  const Var held = where(less(lengths, tokens), 0.0, lengths - tokens);
  const Var places = held + unsqueeze(range(tokens), {1});
  const Var givenTotal = cast(b.input(6), ElementType::Int64);
  const Var total = knownRank(b.input(6)) == 0 ? givenTotal : gather(givenTotal, b.scalar(0));

  const Var cosines = b.optionalInput(7);
  const Var sines = b.optionalInput(8);
  const Var givenPositions = b.optionalInput(9);
  const bool isInterleaved = b.integer("rotary_interleaved", 0) == 1;
  if (b.integer("do_rotary", 0) == 1) {
    require(cosines && sines, "its rotary tables are missing");
    Var positions = reshape(places, {0, 1, -1});
    if (givenPositions) {
      // In a first prompt, the kernel reads only the first position and counts on from it.
      const Var counted = range(tokens) + slice(reshape(givenPositions, {-1}), 0, 0, 1);
      positions = unsqueeze(where(equal(tokens, total), counted, givenPositions), {1});
    }
    const Rotation rotation(cosines, sines, positions, isInterleaved);
    query = rotation.of(query, headSize);
    key = rotation.of(key, headSize);
  }
  const Var keys = writtenToCache(b.optionalInput(3), key, held, total);
  const Var values = writtenToCache(b.optionalInput(4), part(2, heads + keyHeads, keyHeads), held, total);

  Dims groups = countingFrom(0, heads);
  for (int64_t& group : groups) group /= groupSize;
  const auto forEachHead = [&](Var cache) {
    const Var used = slice(cache, 2, b.scalar(0), total);
    return groupSize == 1 ? used : gather(used, b.list(groups), 1);
  };
  const Var keyPlaces = range(total);
  Var visible = both(less(keyPlaces, places + 1), less(keyPlaces, lengths));
  if (const int64_t window = b.integer("local_window_size", -1); window >= 0)
    visible = both(visible, greater(keyPlaces, places - b.scalar(window)));
  Var sink = b.integer("smooth_softmax", 0) == 1 ? b.number(0, ElementType::Float32) : Var();
  if (const Var given = b.optionalInput(11)) sink = reshape(given, {-1, 1, 1});
  const Var bias = b.optionalInput(10);
  const Var output = attend(b, {.query = query,
                                .key = forEachHead(keys),
                                .value = forEachHead(values),
                                .headSize = headSize,
                                .outputWidth = heads * headSize,
                                .softcap = b.real("softcap", 0),
                                .biases = {bias},
                                .visible = visible,
                                .sink = sink});
  return {output, keys, values};
}

}  // namespace

Family attentionLowerings() {
  constexpr std::string_view title = "Write attention with MatMul and Softmax";
  return {
      byFormula(title, {"com.microsoft.Attention"}, projectingAttention),
      byFormula(title, {"com.microsoft.QAttention"}, quantizedAttention),
      byFormula(title, {"com.microsoft.MultiHeadAttention"}, multiHeadAttention),
      byFormula(title, {"com.microsoft.GroupQueryAttention"}, groupQueryAttention),
      byFormula("Write RotaryEmbedding with Mul and Add", {"com.microsoft.RotaryEmbedding"}, rotaryEmbedding),
  };
}

}  // namespace onnxscope::lowering

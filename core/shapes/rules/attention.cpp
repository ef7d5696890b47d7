#include "core/shapes/rules/rules.h"

namespace onnxscope::shapes {
namespace {

// The cache in that input, if there is one, with the new keys or values after it.
Shape appended(Op& op, int past, Axes fresh) {
  if (!op.has(past)) return fresh.copy();
  const Axes cache = op.shape(past, fresh.size());
  const Dim length = op.derive(cache[-2] + fresh[-2], {cache[-2], fresh[-2]});
  return op.same(fresh.with(-2, length), cache.with(-2, length), "the new keys or values and the cached ones");
}

void requireMatching(Op& op, Axes q, Axes k, Axes v) {
  op.same(q[0], k[0], "the batches of the query and the key");
  op.same(q[0], v[0], "the batches of the query and the value");
  op.same(q[3], k[3], "the head sizes of the query and the key");
  op.same(k[2], v[2], "the lengths of the key and the value");
}

// The standard lets a mask broadcast over the queries, and pads one that is shorter than the keys.
void requireAttentionMask(Op& op, Axes mask, Axes scores) {
  constexpr const char* wrongLength = "the mask covers {} keys, but there are {}";
  if (!mask.empty()) {
    op.requireBroadcastsTo(mask.before(-1), scores.before(-1));
    op.require(isAtMost(mask[-1], scores[3]) || isEqual(mask[-1], 1), Demand::Equal, {mask[-1], scores[3]}, wrongLength,
               mask[-1], scores[3]);
  }
  op.demandOnlyAs(Caveat::OnlyOnnxRuntime);
  if (mask.size() < 2 || mask.size() > 4)
    op.fail(Demand::Rank, mask, "the mask must have rank 2 to 4, but is {}", mask);
  op.require(isEqual(mask[-1], scores[3]), Demand::Equal, {mask[-1], scores[3]}, wrongLength, mask[-1], scores[3]);
  op.same(mask[-2], scores[2], "the mask's rows and the number of queries");
}

void attention(Op& op) {
  op.setType(op.type(2), 2);
  const Shape q = byHeads(op, 0, "q_num_heads");
  const Shape k = appended(op, 4, byHeads(op, 1, "kv_num_heads"));
  const Shape v = appended(op, 5, byHeads(op, 2, "kv_num_heads"));
  requireMatching(op, q, k, v);
  op.same(k[1], v[1], "the heads of the key and the value");
  op.divide(q[1], k[1], "the number of the query's heads");
  const Shape scores = Axes(q).with(3, k[2]);
  op.setShape(op.shape(0).size() == 4 ? Axes(q).with(3, v[3]) : Shape{q[0], q[2], op.product({q[1], v[3]})});
  op.setShape(k, 1);
  op.setShape(v, 2);
  op.setShape(scores, 3);
  if (op.hasRank(3)) requireAttentionMask(op, op.shape(3), scores);
}

void flexAttention(Op& op) { op.setShape(op.shape(0, 4).with(3, op.shape(2, 4)[3])); }

// ONNX Runtime's projects its input by one weight for query, key and value. Returns the width of the values.
Dim project(Op& op, Axes x) {
  const Axes w = op.shape(1, 2);
  op.same(x[-1], w[0], "the input's hidden size and the weight's");
  const auto sizes = op.node().intsAttribute("qkv_hidden_sizes");
  const Dim hidden = sizes && !sizes->empty() ? Dim{sizes->at(2)} : op.divide(w[1], {3}, "the weight's width");
  op.setShape(x.with(-1, hidden));
  return hidden;
}

// Rank 1 holds where each row ends, and perhaps where it starts or where it lies among packed rows.
void requireMask(Op& op, Axes mask, Axes x, const Dim& keys) {
  if (mask.size() == 1) {
    op.require(isEqual(mask[0], x[0]) || isEqual(mask[0], x[0] * 2) || isEqual(mask[0], x[0] * 3 + 2), Demand::Equal,
               {mask[0], x[0]}, "the mask has {} lengths for a batch of {}", mask[0], x[0]);
  } else if (mask.size() == 2) {
    const Condition isIgnored = isEqual(mask[1], 1) && (isEqual(mask[0], x[0]) || isEqual(mask[0], 1));
    op.require((isEqual(mask[0], x[0]) && isEqual(mask[1], keys)) || isIgnored, Demand::Equal,
               {mask[0], x[0], mask[1], keys}, "the mask is {}, but must be {}", mask, Axes{x[0], keys});
  } else if (mask.size() == 3) {
    op.same(mask, Axes{x[0], x[1], keys}, "the mask and the pairs of tokens");
  }
}

template <int mask, int past>
void projectingAttention(Op& op) {
  if (op.node().opType == "QAttention") op.out().element = op.out(1).element = op.type(2);
  const Axes x = op.shape(0, 3);
  const Dim hidden = project(op, x);
  if (op.integer("past_present_share_buffer", 0)) return op.copyShape(past, 1);
  const Dim heads{op.positive("num_heads")};
  const Shape present = appended(op, past, {{2}, x[0], heads, x[1], op.divide(hidden, heads, "the hidden size")});
  op.setShape(present, 1);
  if (op.hasRank(mask)) requireMask(op, op.shape(mask), x, present[3]);
}

// The scores are [batch, heads, queries, keys].
void requireMaskAndBias(Op& op, Axes scores) {
  if (op.hasRank(4) && op.shape(4).size() == 2)
    op.same(op.shape(4), Axes{scores[0], scores[3]}, "the padding mask and the batch of keys");
  if (!op.hasRank(5) || op.shape(5).size() != 4) return;
  op.requireBroadcastsTo(op.shape(5).before(2), scores.before(2));
  op.same(op.shape(5).from(2), scores.from(2), "the last two axes of the bias and the scores");
}

void multiHeadAttention(Op& op) {
  const Axes query = op.shape(0);
  // Rank 5 packs query, key and value, or key and value, as [batch, length, heads, 3 or 2, head size].
  if (query.size() == 5) return op.setShape({query[0], query[1], op.product({query[2], query[4]})});
  if (op.shape(1).size() == 5) return op.copyShape(0);
  const Shape q = byHeads(op, 0, "num_heads");
  const Shape key = byHeads(op, 1, "num_heads");
  const Shape value = byHeads(op, 2, "num_heads");
  requireMatching(op, q, key, value);
  op.setShape({q[0], q[2], op.product({q[1], value[3]})});
  const bool sharesBuffer = op.has(8);
  op.setShape(sharesBuffer ? op.shape(6, 4).copy() : appended(op, 6, key), 1);
  op.setShape(sharesBuffer ? op.shape(7, 4).copy() : appended(op, 7, value), 2);
  if (sharesBuffer) return;
  const Shape scores = Axes(q).with(3, appended(op, 6, key)[2]);
  op.setShape(scores, 3);
  requireMaskAndBias(op, scores);
}

void requirePositions(Op& op, const Dim& tokens, const Dim& rows) {
  op.require(isAtMost(tokens, rows), Demand::Index, {rows, tokens},
             "{} tokens are too many for a table of {} positions", tokens, rows);
}

// The tables of cosines and sines have a row for each position that is given, or else for each token.
void rotaryEmbedding(Op& op) {
  op.copyShape(0);
  const Shape x = byHeads(op, 0, "num_heads");
  const Axes table = op.shape(1, op.has(3) ? 2 : 3);
  const int64_t rotated = op.integer("rotary_embedding_dim", 0);
  const Dim pairs = rotated > 0 ? Dim{rotated / 2} : op.derive(floorDiv(x[3], 2), {x[3]});
  op.same(table[-1], pairs, "the table's width and half of the rotated elements");
  op.same(table, op.shape(2, table.size()), "the tables of cosines and sines");
  const Axes given = op.has(3) ? op.shape(3, 2) : table.before(2);
  const Shape tokens{x[0], x[2]};
  op.requireBroadcastsTo(given, tokens);
  op.demandOnlyAs(Caveat::OnlyOnnxRuntime);
  op.same(tokens, given, op.has(3) ? "the tokens and their positions" : "the tokens and the table's rows");
  if (op.has(3)) requirePositions(op, x[2], table[0]);
}

// ONNX Runtime's. The positions are one offset, [batch, length], or three of those for time, height and width.
void rotaryEmbeddingAtPositions(Op& op) {
  op.copyShape(0);
  const Axes x = op.shapeOfAtLeast(0, 3);
  if (op.integer("is_packed_batching", 0)) return;
  requirePositions(op, x[-2], op.shape(2, 2)[0]);
  if (op.shape(1).size() >= 2) op.same(Axes{x[0], x[-2]}, op.shape(1).from(-2), "the tokens and their positions");
}

constexpr int queryLengths = 16;  // An input of GroupQueryAttention.

// The inputs are query, key, value, the caches of keys and values, the lengths, their maximum and the rotary tables.
void requireGroupedInputs(Op& op, Axes query, const Dim& keyHeads, const Dim& total) {
  for (const int input : {1, 2}) {
    if (!op.has(input)) continue;
    const Axes fresh = op.shape(input, 3);
    op.same(query[0], fresh[0], "the batches of the query and the keys or values");
    op.require(unlessEmpty(isEqual(query[1], fresh[1]), isEqual(fresh[1], 0)), Demand::Equal, {query[1], fresh[1]},
               "the query has {} tokens, but there are keys or values for {}", query[1], fresh[1]);
  }
  if (op.has(3)) {
    const Axes keys = op.shape(3, 4).before(3);
    op.same(Axes{query[0], keyHeads}, keys.before(2), "the batch and heads of the new keys and the cached ones");
    op.same(keys, op.shape(4, 4).before(3), "the cached keys and the cached values");
  }
  // With the length of each row's query, the total is only a bound.
  if (op.has(queryLengths)) {
    op.same(query[0], op.shape(queryLengths, 1)[0], "the batches of the query and its lengths");
    return;
  }
  op.require(isEqual(query[0], 1) || isAtMost(query[1], 1) || isEqual(query[1], total), Demand::Other,
             {query[0], query[1], total},
             "after cached tokens, a batch of {} can take only 1 new token, but gets {} (of {} in all)", query[0],
             query[1], total);
  if (op.has(7)) requirePositions(op, total, op.shape(7, 2)[0]);
}

// With no keys of their own, the query holds the keys and values too. Returns the size of a head.
Dim attendInGroups(Op& op, Axes query) {
  const Dim heads{op.positive("num_heads")};
  const Dim allHeads{op.has(1) ? heads.expr : heads + Expr(op.positive("kv_num_heads")) * 2};
  const Dim headSize = op.divide(query[-1], allHeads, "the hidden size");
  op.setShape(query.with(-1, op.product({heads, headSize})));
  return headSize;
}

void groupQueryAttention(Op& op) {
  const Axes query = op.shape(0, 3);
  const Dim heads{op.positive("num_heads")};
  const Dim keyHeads{op.positive("kv_num_heads")};
  const Dim headSize = attendInGroups(op, query);
  // The cache may be a buffer that is longer than what it holds, or a window that slides.
  const bool slides = op.integer("sliding_window_cache", 0);
  const Dim total = op.scalar(6);
  const Dim past = op.has(3) ? op.shape(3, 4)[2] : Dim{0};
  const Dim length = slides ? past : op.orFromData(op.derive(maximum(total, past), {total, past}));
  for (const int i : {1, 2}) {
    // A quantised cache has a type of its own, and may pack its last axis.
    const bool isQuantized = isInteger(op.type(i + 2));
    if (op.has(i + 2)) op.setType(op.type(i + 2), i);
    op.setShape({query[0], keyHeads, length, isQuantized ? op.shape(i + 2, 4)[3] : headSize}, i);
  }
  op.setShape({query[0], heads, query[1], total}, 3);
  requireGroupedInputs(op, query, keyHeads, total);
  const int64_t window = slides ? op.integer("local_window_size", 0) : 0;
  op.require(isAtLeast(past, window), Demand::Minimum, {past}, "a cache of {} cannot hold a window of {}", past,
             window);
  if (slides || !op.has(3) || op.has(queryLengths)) return;
  op.demandOnlyAs(Caveat::NewerOnnxRuntime);
  const Dim fresh = op.has(1) ? op.shape(1, 3)[1] : query[1];
  op.require(isEqual(total, past + fresh) || isAtMost(total, past), Demand::Equal, {total, past, fresh},
             "the total length is {}, but must be that of the cache, {}, and the {} new tokens, or fit in the cache",
             total, past, fresh);
}

// Its caches are buffers that it writes into.
template <int rank>
void bufferedAttention(Op& op) {
  for (const int i : {1, 2}) {
    op.setType(op.type(i + 2), i);
    op.copyShape(i + 2, i);
  }
  attendInGroups(op, op.shape(0, rank));
}

// The packed operators take the real tokens of a whole batch along one axis.
void removePadding(Op& op) {
  for (const int i : {1, 2, 3}) op.setType(ElementType::Int32, i);
  const Axes x = op.shape(0, 3);
  op.setShape({op.dataSize(x[0] * x[1]), x[2]});
  op.setShape({x[0], x[1]}, 1);
  op.setShape({op.derive(x[0] + 1, {x[0]})}, 2);
  op.setShape({{1}}, 3);
}

void restorePadding(Op& op) { op.setShape(join({op.shape(1, 2), {op.shape(0, 2)[1]}})); }

void packedAttention(Op& op) { project(op, op.shape(0, 2)); }

// Rank 4 holds query, key and value as [tokens, heads, 3, head size].
void packedMultiHeadAttention(Op& op) {
  const Axes query = op.shapeOfAtLeast(0, 2);
  op.setShape({query[0], query.size() == 4 ? op.product({query[1], query[3]}) : op.shape(2, 2)[1]});
}

void gemmaRotaryEmbedding(Op& op) {
  for (const int i : {0, 1}) {
    op.setType(op.type(1), i);
    op.copyShape(1 + 2 * i, i);
  }
}

void decoderMaskedAttention(Op& op) {
  op.copyShape(0);
  op.copyShape(5, 1);
  op.copyShape(6, 2);
}

void relativePositionBias(Op& op) {
  op.setShape({{1}, op.shape(0, 2)[1], op.orFromData(op.scalar(1)), op.orFromData(op.scalar(2))});
}

void gatedRelativePositionBias(Op& op) {
  const Axes tokens = op.has(6) ? op.shape(6, 2) : op.shape(0, 3);
  op.setShape({tokens[0], {op.positive("num_heads")}, tokens[1], tokens[1]});
}

}  // namespace

Shape byHeads(Op& op, int input, const char* headsAttribute) {
  if (op.shape(input).size() == 4) return op.shape(input).copy();
  const Axes x = op.shape(input, 3);
  const Dim heads{op.positive(headsAttribute)};
  return {x[0], heads, x[1], op.divide(x[2], heads, "the hidden size")};
}

Family attentionRules() {
  return {
      {"Attention", attention},
      {"preview:FlexAttention", flexAttention},
      {"ms:LongformerAttention", likeInput},
      {"RotaryEmbedding", rotaryEmbedding},
      {"ms:RotaryEmbedding ms:MRotaryEmbedding", rotaryEmbeddingAtPositions},
      {"ms:Attention ms:DecoderMaskedSelfAttention", projectingAttention<3, 4>},
      {"ms:QAttention", projectingAttention<5, 8>},
      {"ms:MultiHeadAttention", multiHeadAttention},
      {"ms:GroupQueryAttention", groupQueryAttention},
      {"ms:SparseAttention", bufferedAttention<3>},
      {"ms:PagedAttention", bufferedAttention<2>},
      {"ms:RemovePadding", removePadding},
      {"ms:RestorePadding", restorePadding},
      {"ms:PackedAttention", packedAttention},
      {"ms:PackedMultiHeadAttention", packedMultiHeadAttention},
      {"ms:GemmaRotaryEmbedding", gemmaRotaryEmbedding},
      {"ms:DecoderMaskedMultiHeadAttention", decoderMaskedAttention},
      {"ms:RelativePositionBias", relativePositionBias},
      {"ms:GatedRelativePositionBias", gatedRelativePositionBias},
  };
}

}  // namespace onnxscope::shapes

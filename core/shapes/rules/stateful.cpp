#include "core/shapes/rules/rules.h"

// Operators of decoders that carry a state of a fixed size from one call to the next, in place of a growing cache.
// Their "packed" forms take the tokens of a whole batch along one axis, with the offset of each row and of the end.
namespace onnxscope::shapes {
namespace {

using enum ElementType;

// The state is the second output, and the same shape as an earlier one in that input.
void setState(Op& op, Shape state, int earlier) {
  if (const int64_t window = op.integer("state_window", 0); window > 0) state.insert(state.begin(), {window});
  if (op.has(earlier)) op.setType(op.type(earlier), 1);
  op.setShape(op.hasRank(earlier) ? op.same(state, op.shape(earlier), "the new state and the earlier one") : state, 1);
}

Dim rowsOfPacked(Op& op, int offsets) {
  const Dim& count = op.shape(offsets, 1)[0];
  return op.nonNegative(op.derive(count - 1, {count}));
}

Dim capturedStates(const Op& op) { return {op.integer("state_update_capacity", 0)}; }

void linearAttention(Op& op) {
  const Shape q = byHeads(op, 0, "q_num_heads");
  const Shape v = byHeads(op, 2, "kv_num_heads");
  const Shape tokens = op.same(Axes{q[0], q[2]}, Axes{v[0], v[2]}, "the tokens of the query and the value");
  op.same(tokens, op.shape(1, 3).before(2), "the tokens of the query and the key");
  op.setShape(join({tokens, {op.derive(maximum(q[1], v[1]) * v[3], {q[1], v[3]})}}));
  setState(op, {q[0], v[1], q[3], v[3]}, 3);
}

void linearAttentionGate(Op& op) {
  for (const int i : {0, 1}) op.copyShape(0, i);
  const Axes a = op.shapeOfAtLeast(0, 1);
  for (const int input : {1, 2}) op.same(a[-1], op.product(op.shape(input)), "the heads and their parameters");
  if (op.has(3)) op.same(a, op.shape(3), "the two gates");
}

// Query, key and value are [tokens..., heads, head size], or the query holds all three along its last axis.
void gatedDeltaNet(Op& op) {
  constexpr int offsets = 3;
  constexpr int earlier = 6;
  for (const int i : {1, 2}) op.setType(Float32, i);
  const bool holdsAll = !op.has(2);
  const Axes query = op.shapeOfAtLeast(0, holdsAll ? 2 : 3);
  const Axes tokens = query.before(holdsAll ? -1 : -2);
  const Axes heads = holdsAll ? op.shape(earlier, 4).from(1).before(2) : op.shape(2, query.size()).from(-2);
  op.setShape(join({tokens, heads}));
  if (!holdsAll) {
    op.same(query, op.shape(1, query.size()), "the query and the key");
    op.same(tokens, op.shape(2).before(-2), "the tokens of the query and the value");
  }
  const Dim rows = op.has(offsets)      ? rowsOfPacked(op, offsets)
                   : tokens.size() == 2 ? tokens[0]
                                        : op.shape(earlier, 4)[0];
  if (!op.has(offsets) && tokens.size() == 1) op.divide(tokens[0], rows, "the number of tokens");
  const Dim keySize = holdsAll ? op.shape(earlier, 4)[3] : query[-1];
  setState(op, {rows, heads[0], heads[1], keySize}, earlier);

  const Expr values = heads[0] * heads[1];
  const Expr keys = holdsAll ? floorDiv(query[-1] - values, 2) : query[-2] * keySize;
  const Expr decays = op.has(4) ? productOf(op.shapeOfAtLeast(4, tokens.size()).from(tokens.size())) : heads[0].expr;
  op.setShape({rows, op.derive(capturedStates(op) * (decays + keys + values), {})}, 2);
}

// How many earlier positions a causal convolution keeps. Its weight is [channels, 1, kernel...].
Dim historyOf(Op& op, const Dim& channels) {
  const Axes w = op.shapeOfAtLeast(1, 3);
  op.same(channels, w[0], "the channels of the input and the weight");
  const int64_t stated = op.integer("state_length", 0);
  return stated > 0 ? Dim{stated} : op.derive((w[-1] - 1) * op.positive("dilation", 1), {w[-1]});
}

void causalConv(Op& op) {
  const Axes input = op.shapeOfAtLeast(0, 3);
  const bool channelsLast = op.integer("channels_last", 0);
  const int64_t selected = op.integer("input_channels", 0);
  const Shape output = selected > 0 ? input.with(-1, {selected}) : input.copy();
  const Axes x = output;
  op.setShape(output);
  const Dim channels = channelsLast ? op.product(x.from(2)) : x[1];
  const Dim history = historyOf(op, channels);
  const int64_t stateLayout = op.integer("state_channels_last", -1);
  const Shape state = stateLayout == 0   ? Shape{x[0], channels, history}
                      : stateLayout == 1 ? Shape{x[0], history, channels}
                                         : x.with(channelsLast ? 1 : -1, history);
  setState(op, state, 3);
  op.setShape({x[0], capturedStates(op), channels}, 2);
}

void packedCausalConv(Op& op) {
  op.copyShape(0);
  const Dim& channels = op.shape(0, 2)[1];
  const Dim rows = rowsOfPacked(op, 2);
  setState(op, {rows, channels, historyOf(op, channels)}, 4);
  op.setShape({rows, capturedStates(op), channels}, 2);
}

// Gives each token its hashes, and returns how many earlier tokens they need.
Dim hashNGrams(Op& op, Axes tokens) {
  const Dim history{op.positive("max_ngram_size") - 1};
  op.setShape(join({tokens, {op.product({history, {op.positive("n_head_per_ngram")}})}}));
  return history;
}

void nGramHashes(Op& op) {
  const Axes tokens = op.shape(0, 2);
  setState(op, {tokens[0], hashNGrams(op, tokens)}, 3);
}

void packedNGramHashes(Op& op) {
  op.setType(Int32, 2);
  const Dim history = hashNGrams(op, op.shape(0, 1));
  const Dim rows = rowsOfPacked(op, 3);
  setState(op, {rows, history}, 4);
  op.setShape({rows, history}, 2);
  op.setShape({rows, capturedStates(op), history}, 3);
}

}  // namespace

Family statefulRules() {
  return {
      {"LinearAttention ms:LinearAttention", linearAttention},
      {"ms:LinearAttentionGate", linearAttentionGate},
      {"ms:GatedDeltaNet", gatedDeltaNet},
      {"CausalConvWithState ms:CausalConvWithState", causalConv},
      {"ms:VarlenCausalConvWithState", packedCausalConv},
      {"ms:NGramHashMapping", nGramHashes},
      {"ms:VarlenNGramHashMapping", packedNGramHashes},
  };
}

}  // namespace onnxscope::shapes

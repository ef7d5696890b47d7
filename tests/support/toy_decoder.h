#pragma once

#include <random>

#include "core/base/text.h"

namespace onnxscope {

// A decoder of one attention layer over 16 tokens, in ONNX text, with seeded weights and perhaps a fault.
struct ToyDecoder {
  uint32_t seed = 1;
  int positions = 64;          // Rows in the table that [place] reads.
  bool forgetsOffset = false;  // [positions] counts from 0 at every step.
  bool swapsCaches = false;    // The two outputs have each other's names, so [keys] is fed the values.
  bool looksAhead = false;     // There is no causal mask.

  std::string text() const {
    std::mt19937 random(seed);
    const auto weight = [&random](const char* name, int rows, int columns) {
      std::vector<std::string> values(static_cast<size_t>(rows) * columns);
      for (std::string& value : values) value = fmt::format("{:.3f}", static_cast<double>(random() % 2000) / 1000 - 1);
      return fmt::format("float[{},{}] {} = {{{}}}", rows, columns, name, joined(values));
    };
    const std::vector weights{weight("words", 16, 8), weight("wq", 8, 8),    weight("wk", 8, 8),
                              weight("wv", 8, 8),     weight("head", 8, 16), weight("places", positions, 8)};
    return fmt::format(
        R"(g (int64[batch,sequence] input_ids, int64[batch,total] attention_mask, float[batch,past,8] past_key,
              float[batch,past,8] past_value)
          => (float[batch,sequence,16] logits, float[batch,total,8] present_key, float[batch,total,8] present_value)
          <{0}, int64 zero = {{0}}, int64 one = {{1}}, int64[1] second = {{1}}, float hidden = {{-10000}}> {{
        cache_shape = Shape(past_key)
        cached = Gather(cache_shape, one)
        fed_shape = Shape(input_ids)
        fed = Gather(fed_shape, one)
        all = Add(cached, fed)
        [positions] positions = Range({1}, one)
        [place] place = Gather(places, positions)
        word = Gather(words, input_ids)
        [embed] x = Add(word, place)
        q = MatMul(x, wq)
        k = MatMul(x, wk)
        v = MatMul(x, wv)
        [keys] keys = Concat<axis = 1>(past_key, k)
        [values] values = Concat<axis = 1>(past_value, v)
        present_key = Identity({2})
        present_value = Identity({3})
        turned = Transpose<perm = [0, 2, 1]>(keys)
        scores = MatMul(q, turned)
        from_zero = Range(zero, fed, one)
        queries = Add(from_zero, {4})
        column = Unsqueeze(queries, second)
        row = Range(zero, all, one)
        causal = LessOrEqual(row, column)
        flags = Cast<to = 9>(attention_mask)
        wide = Unsqueeze(flags, second)
        visible = And(causal, wide)
        masked = Where(visible, scores, hidden)
        shares = Softmax(masked)
        mixed = MatMul(shares, values)
        y = Add(x, mixed)
        [head] logits = MatMul(y, head) }})",
        joined(weights), forgetsOffset ? "zero, fed" : "cached, all", swapsCaches ? "values" : "keys",
        swapsCaches ? "keys" : "values", looksAhead ? "all" : "cached");
  }

  // Its tokens are the letters a to p, with spaces between them.
  static std::string tokenizerJson() {
    std::vector<std::string> entries;
    for (int token = 0; token < 16; ++token) entries.push_back(fmt::format(R"("{:c}": {})", 'a' + token, token));
    return R"({"version": "1.0", "pre_tokenizer": {"type": "Whitespace"},
               "model": {"type": "WordLevel", "unk_token": "a", "vocab": {)" +
           joined(entries) + "}}}";
  }
};

}  // namespace onnxscope

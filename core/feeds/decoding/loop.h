#pragma once

#include "core/tensor/datum.h"

// A loop that runs a model step by step: a decoder that takes its own tokens, or a streaming model with a state.
namespace onnxscope::decoding {

// What an input gets at each step.
enum class Role {
  Fixed,        // The same every time.
  Tokens,       // The new token, or the whole text so far if the loop has no cache.
  Mask,         // One more visible position.
  CausalMask,   // The same, with a row for each token that is fed.
  Positions,    // They count on.
  PerToken,     // Its last value again for each token, as token types need.
  PastLength,   // The number of tokens before this step's.
  TotalLength,  // The same, with this step's.
  UseCache,     // False while the caches are empty.
  Cache,        // An output of the step before.
  CacheOnce,    // An output of the first step, as the keys and values of cross-attention are.
  Stream,       // The next chunk of a long signal.
  Encoder,      // An output or an input of the encoder.
};

struct Binding {
  static constexpr int noAxis = -1;

  Role role = Role::Fixed;
  std::string source;      // The tensor that a cache, or an input from the encoder, is taken from.
  int axis = noAxis;       // The one that counts tokens or samples. A state, or a mask of fixed size, has none.
  bool appends = false;    // A cache's output holds only what is new, which goes at the end of that axis.
  bool isUnknown = false;  // No role was found for it, and the user has not said that it is fixed.

  bool isCache() const { return role == Role::Cache || role == Role::CacheOnce; }
  bool operator==(const Binding&) const = default;
};

// Names, and no ids, so that it holds for an edited or converted copy of the model too.
struct Loop {
  std::map<std::string, Binding, std::less<>> inputs;
  std::string logits;  // Empty if no tokens are chosen.

  // The first input of that role; empty if there is none.
  std::string inputWith(Role role) const;
  bool has(Role role) const { return !inputWith(role).empty(); }
  bool choosesTokens() const { return !logits.empty() && has(Role::Tokens); }
  bool canStep() const { return choosesTokens() || has(Role::Cache); }
  bool operator==(const Loop&) const = default;
};

// What a float mask adds to a hidden score. It is the lowest float16, and as good as -Inf for a softmax.
inline constexpr double hiddenScore = -65504;

// One for each row of the batch.
using StepTokens = std::vector<int64_t>;

// How many rows the feeds have, and how many tokens in each. Both are 1 if the loop takes no tokens.
int64_t rowCount(const Loop& loop, const NamedData& feeds);
int64_t tokenCount(const Loop& loop, const NamedData& feeds);

// The scores of the token that follows a row's text, or that follows it without its last `back` tokens.
// Fails if the logits are not [rows, tokens, vocabulary], or the same without an axis that has one entry. The first two
// axes change places if those of the tokens do.
Result<std::vector<float>> logitsOf(const Loop& loop, const NamedData& outputs, int64_t rows, int64_t row,
                                    int64_t back = 0);
Result<StepTokens> likeliestTokens(const Loop& loop, const NamedData& feeds, const NamedData& outputs);

// Turns a step's feeds into the next step's. A stream's chunk is left to the caller.
Result<> advance(const Loop& loop, NamedData& feeds, const NamedData& outputs, const StepTokens& tokens);
// The feeds of one pass over the text with the tokens of several steps appended. The caches stay as they are.
Result<NamedData> withTokensAppended(const Loop& loop, NamedData feeds, std::span<const StepTokens> steps);

}  // namespace onnxscope::decoding

#include "core/feeds/usual_inputs.h"

#include <algorithm>
#include <cctype>

#include "core/feeds/input_type.h"

namespace onnxscope {

UsualInput usualInputNamed(std::string_view name) {
  using enum UsualInput;
  using Words = std::initializer_list<std::string_view>;
  std::vector<std::string> words = wordsOf(name);
  const size_t numbers =
      std::erase_if(words, [](const std::string& word) { return std::isdigit(static_cast<unsigned char>(word[0])); });
  const auto has = [&](Words among) { return std::ranges::find_first_of(words, among) != words.end(); };
  const auto hasOnly = [&](Words among) {
    return std::ranges::all_of(words, [&](const std::string& word) { return std::ranges::count(among, word) > 0; });
  };

  if (has({"mask", "masks"})) {
    const bool isPlain = hasOnly({"mask", "masks", "attention", "attn", "input", "encoder", "decoder", "text"});
    return isPlain ? Mask : None;
  }
  if (has({"past"}) && has({"key", "value", "values"})) return Cache;
  if ((has({"type", "types"}) && has({"token", "ids"})) || (has({"segment"}) && has({"ids"}))) return TokenTypes;
  if (has({"positions"}) || (has({"position", "pos"}) && has({"ids"}))) return Positions;
  if (has({"ids", "tokens"}) && hasOnly({"ids", "tokens", "token", "input", "word", "encoder", "decoder", "text"}))
    return Tokens;
  const bool namesState = has({"state", "hx", "cx"}) || (has({"h", "c"}) && words.size() + numbers > 1);
  if (namesState && hasOnly({"state", "hx", "cx", "h", "c", "initial", "init", "in", "input", "rnn", "lstm", "gru"}))
    return State;
  return None;
}

bool isUsuallyZeros(std::string_view name, bool areOthersFed) {
  const UsualInput kind = usualInputNamed(name);
  return kind == UsualInput::TokenTypes || (kind == UsualInput::State && areOthersFed);
}

}  // namespace onnxscope

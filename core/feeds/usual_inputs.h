#pragma once

#include <string_view>

namespace onnxscope {

// Inputs whose names mean the same throughout the field.
enum class UsualInput {
  None,
  Tokens,      // input_ids
  Mask,        // attention_mask: 1 for a token and 0 for padding.
  TokenTypes,  // token_type_ids, segment_ids
  Positions,   // position_ids
  State,       // What a recurrent model carries from one call to the next: h0, c0, state.
  Cache,       // past_key_values.0.key
};

UsualInput usualInputNamed(std::string_view name);
// Whether to generate zeros for it. Beside real feeds, random values would silently change the results.
bool isUsuallyZeros(std::string_view name, bool areOthersFed);

}  // namespace onnxscope

#pragma once

#include "app/services/decode.h"
#include "core/feeds/decoding/bindings.h"

namespace onnxscope {

// What the user has said in the Decode dialog.
struct DecodeChoices {
  std::string text;
  std::string tokenIds;
  std::string encoder;  // This and the next two are paths.
  std::string input;    // Sound, a picture or tensors, for the encoder or the stream.
  std::string otherModel;
  std::string otherProvider;
  std::optional<int64_t> steps;
  std::optional<int64_t> chunk;
  int64_t overlap = 0;
  bool stopsAtEnd = true;
  bool checksCache = true;
  decoding::Corrections corrections;
};

// Completes a request that has the document's model, provider and feeds, by reading the files that were chosen. If it
// has the same encoder already, that stays loaded. What was done to a sound is added to `remarks`.
Result<DecodeRequest> requestWith(DecodeRequest request, const DecodeChoices& choices,
                                  std::vector<std::string>& remarks, const Progress& progress);

}  // namespace onnxscope

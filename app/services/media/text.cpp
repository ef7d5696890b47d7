#include "app/services/media/text.h"

#include <algorithm>

#include "app/services/media/hugging_face.h"
#include "core/base/guarded.h"
#include "core/base/numbers.h"
#include "core/base/text.h"
#include "core/feeds/decoding/bindings.h"
#include "core/feeds/decoding/first_feeds.h"
#include "core/feeds/input_type.h"
#include "core/feeds/side_files.h"

namespace onnxscope {
namespace {

constexpr const char* tokenizerFile = "tokenizer.json";

// The library takes only these.
bool isTokenId(int64_t token) { return token >= 0 && token <= UINT32_MAX; }

}  // namespace

bool hasTokenizer(const Model& model) { return !sideFile(model, tokenizerFile).empty(); }

Result<std::vector<int64_t>> tokenize(const Model& model, const std::string& text, const Progress& progress) {
  progress.report("Tokenizing");
  auto tokens = guarded([&] {
    return askHuggingFace(model, "tokenize", tokenizerFile, {{{"text", text}}}, progress)
        .json.at("tokens")
        .get<std::vector<int64_t>>();
  });
  if (!tokens && !tokens.error().cancelled) tokens.error().message += ". Token ids need no tokenizer";
  return tokens;
}

Result<NamedData> textFeeds(const Model& model, const Shapes& symbolic, const std::string& text,
                            const Progress& progress) {
  if (!decoding::textInputOf(model, symbolic))
    return fail("No input takes tokens; the model takes {}", inputNames(model));
  return guarded([&] {
    const std::vector<int64_t> tokens = orThrow(tokenize(model, text, progress));
    return orThrow(decoding::tokenFeeds(model, symbolic, tokens, orThrow(generationConfigOf(model)).padding));
  });
}

Result<Spelling> spell(const Model& model, const std::vector<std::vector<int64_t>>& texts,
                       const std::set<int64_t>& tokens, const Progress& progress) {
  progress.report("Turning tokens into text");
  return guarded([&] {
    std::vector<std::vector<int64_t>> validTexts = texts;
    for (std::vector<int64_t>& text : validTexts) std::erase_if(text, std::not_fn(isTokenId));
    std::vector<int64_t> validTokens;
    std::ranges::copy_if(tokens, std::back_inserter(validTokens), isTokenId);
    const Json reply =
        askHuggingFace(model, "spell", tokenizerFile, {{{"texts", validTexts}, {"tokens", validTokens}}}, progress)
            .json;
    Spelling spelling{.texts = reply.at("texts")};
    for (size_t i = 0; i < validTokens.size(); ++i) spelling.pieces[validTokens[i]] = reply.at("pieces").at(i);
    return spelling;
  });
}

std::string quotedPiece(std::string_view piece) {
  std::string text;
  for (const char byte : piece) text += byte == '\n' ? "\\n" : std::string(1, byte);
  return '"' + printable(text) + '"';
}

Result<std::vector<int64_t>> parseTokenIds(std::string_view text) {
  constexpr std::string_view separators = ", \t\r\n[]";
  std::vector<int64_t> tokens;
  for (size_t start = 0; (start = text.find_first_not_of(separators, start)) != text.npos;) {
    const std::string_view word = text.substr(start, text.find_first_of(separators, start) - start);
    const auto token = numberFrom<int64_t>(word);
    if (!token || !isTokenId(*token))
      return fail("\"{}\" is no token id. Write whole numbers, such as 1, 15, 43", word);
    tokens.push_back(*token);
    start += word.size();
  }
  return tokens;
}

}  // namespace onnxscope

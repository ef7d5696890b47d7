#pragma once

#include <set>

#include "core/base/progress.h"
#include "core/shapes/shapes.h"
#include "core/tensor/datum.h"

// Between text and tokens, by the tokenizer.json beside the model and Hugging Face's tokenizers in the user's Python.
namespace onnxscope {

bool hasTokenizer(const Model& model);

// With the special tokens that the tokenizer adds, and neither padded nor cut.
Result<std::vector<int64_t>> tokenize(const Model& model, const std::string& text, const Progress& progress = {});

// The tokens with their mask, positions and types, and empty caches.
Result<NamedData> textFeeds(const Model& model, const Shapes& symbolic, const std::string& text,
                            const Progress& progress = {});

struct Spelling {
  std::vector<std::string> texts;         // Without special tokens.
  std::map<int64_t, std::string> pieces;  // Each token alone.
};

Result<Spelling> spell(const Model& model, const std::vector<std::vector<int64_t>>& texts,
                       const std::set<int64_t>& tokens, const Progress& progress = {});

// In quotes, with a line break as \n.
std::string quotedPiece(std::string_view piece);

// Takes "1, 15 43" and "[1, 15, 43]".
Result<std::vector<int64_t>> parseTokenIds(std::string_view text);

}  // namespace onnxscope

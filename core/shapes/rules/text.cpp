#include <algorithm>

#include "core/shapes/rules/rules.h"

namespace onnxscope::shapes {
namespace {

using enum ElementType;

// If it removes every word, one empty string is left.
void stringNormalizer(Op& op) {
  const Axes x = op.shapeOfAtLeast(0, 1);
  const Attribute* stopWords = op.node().attribute("stopwords");
  op.setShape(stopWords && !stopWords->strings.empty() ? x.with(-1, op.dataSize(maximum(x[-1], 1))) : x.copy());
}

void tokenize(Op& op) {
  op.setType(Int64, 1);
  op.copyShape(0, 1);
  op.setShape(join({op.shape(0), {op.dataSize()}}));
}

void tfIdf(Op& op) {
  op.setType(Float32);
  const Dims columns = op.node().intsAttribute("ngram_indexes").value_or(Dims());
  if (columns.empty()) Op::giveUp("lacks its ngram_indexes");
  op.setShape(op.shapeOfAtLeast(0, 1).with(-1, {Expr(*std::max_element(columns.begin(), columns.end())) + 1}));
}

void murmurHash(Op& op) {
  op.setType(op.integer("positive", 1) ? UInt32 : Int32);
  op.copyShape(0);
}

}  // namespace

Family textRules() {
  return {
      {"RegexFullMatch", giving<Bool>},
      {"StringConcat", broadcasting<0, 1>},
      {"StringNormalizer", stringNormalizer},
      {"StringSplit ms:Tokenizer", tokenize},
      {"TfIdfVectorizer", tfIdf},
      {"ms:MurmurHash3", murmurHash},
  };
}

}  // namespace onnxscope::shapes

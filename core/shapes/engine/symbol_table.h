#pragma once

#include <unordered_map>
#include <unordered_set>

#include "core/shapes/infer.h"

namespace onnxscope::shapes {

// "?", "None", "*", "-1" and the like, which say only that an axis is dynamic.
bool isPlaceholderName(std::string_view name);

// Hands out symbols, each with an identifier that Python accepts and no other has.
class SymbolTable {
 public:
  SymbolTable(const Model& model, InferenceOptions::Symbols mode);

  // The size of one axis of a graph input: a number or a symbol.
  Expr inputAxis(const Value& input, int axis, const DeclaredDim& declared);
  Expr addDataSymbol(NodeId node, std::string_view stem, const Expr& atMost);

  size_t size() const { return symbols_.size(); }
  // Whether any of the identifiers was handed out when there were `count` or more.
  bool anyAddedSince(size_t count, const std::vector<std::string>& identifiers) const;
  bool anyFromData(const std::vector<std::string>& identifiers) const;
  const std::vector<Symbol>& symbols() const { return symbols_; }

 private:
  std::string freshIdentifier(std::string_view wish);
  Expr add(Symbol symbol);

  InferenceOptions::Symbols mode_;
  std::vector<Symbol> symbols_;
  std::unordered_map<std::string, size_t> byIdentifier_;
  std::unordered_map<std::string, size_t> byName_;
  std::unordered_set<std::string> declaredNames_;
  std::unordered_map<std::string, int> layerCounts_;  // By layerKey().
  std::unordered_map<std::string, int> suffixes_;
};

}  // namespace onnxscope::shapes

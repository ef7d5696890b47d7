#include "core/shapes/engine/symbol_table.h"

#include <algorithm>
#include <cctype>

#include "core/model/model.h"

namespace onnxscope::shapes {
namespace {

// It is repeated on every edge.
constexpr size_t longestIdentifier = 100;

bool isReserved(std::string_view word) {
  static const std::unordered_set<std::string_view> words = {
      "False",    "None",   "True",  "and",  "as",     "assert",   "async",   "await",    "break", "class",
      "continue", "def",    "del",   "elif", "else",   "except",   "finally", "for",      "from",  "global",
      "if",       "import", "in",    "is",   "lambda", "nonlocal", "not",     "or",       "pass",  "raise",
      "return",   "try",    "while", "with", "yield",  "min",      "max",     "broadcast"};
  return words.contains(word);
}

// "batch size" gives batch_size, and "past + 1" gives past_plus_1.
std::string identifierFrom(std::string_view name) {
  std::string identifier;
  const auto separate = [&] {
    if (!identifier.empty() && identifier.back() != '_') identifier += '_';
  };
  for (const char c : name.substr(0, longestIdentifier)) {
    if (std::isalnum(static_cast<unsigned char>(c)) || c == '_') {
      identifier += c;
      continue;
    }
    separate();
    if (c == '+') identifier += "plus_";
  }
  if (identifier != name && identifier.ends_with('_')) identifier.pop_back();
  const bool usable =
      !identifier.empty() && !std::isdigit(static_cast<unsigned char>(identifier[0])) && !isReserved(identifier);
  return usable ? identifier : identifier.empty() ? "size" : "size_" + identifier;
}

// The same for one axis of past.0.key, past.1.key and so on.
std::string layerKey(std::string inputName, size_t axis, std::string_view axisName) {
  std::erase_if(inputName, [](unsigned char c) { return std::isdigit(c) != 0; });
  return fmt::format("{} {} {}", inputName, axis, axisName);
}

}  // namespace

bool isPlaceholderName(std::string_view name) {
  return name.empty() || name == "?" || name == "None" || name == "*" || name == "-1";
}

SymbolTable::SymbolTable(const Model& model, InferenceOptions::Symbols mode) : mode_(mode) {
  for (const ValueId input : model.mainGraph().inputs) {
    const DeclaredType& type = model.value(input).declared;
    const auto& shape = type.contained.empty() ? type.shape : type.contained[0].shape;
    for (size_t axis = 0; shape && axis < shape->size(); ++axis) {
      declaredNames_.insert((*shape)[axis].name);
      if (mode == InferenceOptions::Symbols::FreshPerDynamicAxis)
        ++layerCounts_[layerKey(model.value(input).name, axis, (*shape)[axis].name)];
    }
  }
}

Expr SymbolTable::inputAxis(const Value& input, int axis, const DeclaredDim& declared) {
  using Mode = InferenceOptions::Symbols;
  if (declared.size >= 0 && mode_ != Mode::FreshPerAxis) return *declared.size;
  const Place place{input.id, axis};
  const bool placeholder = isPlaceholderName(declared.name);
  // The caches of a stack of layers hold the same tokens, and reasoning about hundreds of symbols is slow.
  constexpr int leastLayers = 8;
  if (const std::string key = mode_ == Mode::FreshPerDynamicAxis ? layerKey(input.name, axis, declared.name) : "";
      !placeholder && !key.empty() && layerCounts_[key] >= leastLayers) {
    const auto [first, isFirst] = byName_.emplace(key, symbols_.size());
    if (!isFirst) {
      symbols_[first->second].axes.push_back(place);
      return Expr::symbol(symbols_[first->second].identifier);
    }
  }
  if (placeholder || mode_ != Mode::AsDeclared) {
    return add({freshIdentifier(fmt::format("{}_{}", input.name, axis)), declared.name, {place}, placeholder});
  }
  const auto [entry, isNew] = byName_.emplace(declared.name, symbols_.size());
  if (isNew) {
    const bool usable = identifierFrom(declared.name) == declared.name;
    return add({usable ? declared.name : freshIdentifier(declared.name), declared.name, {place}});
  }
  symbols_[entry->second].axes.push_back(place);
  return Expr::symbol(symbols_[entry->second].identifier);
}

Expr SymbolTable::addDataSymbol(NodeId node, std::string_view stem, const Expr& atMost) {
  const std::string identifier = freshIdentifier(stem);
  return add({identifier, identifier, {}, false, node, atMost});
}

std::string SymbolTable::freshIdentifier(std::string_view wish) {
  const std::string stem = identifierFrom(wish);
  std::string identifier = stem;
  while (byIdentifier_.contains(identifier) || declaredNames_.contains(identifier)) {
    identifier = fmt::format("{}_{}", stem, ++suffixes_[stem] + 1);
  }
  return identifier;
}

Expr SymbolTable::add(Symbol symbol) {
  byIdentifier_.emplace(symbol.identifier, symbols_.size());
  symbols_.push_back(std::move(symbol));
  return Expr::symbol(symbols_.back().identifier);
}

bool SymbolTable::anyAddedSince(size_t count, const std::vector<std::string>& identifiers) const {
  return std::any_of(identifiers.begin(), identifiers.end(),
                     [&](const auto& name) { return byIdentifier_.at(name) >= count; });
}

bool SymbolTable::anyFromData(const std::vector<std::string>& identifiers) const {
  return std::any_of(identifiers.begin(), identifiers.end(),
                     [&](const auto& name) { return symbols_[byIdentifier_.at(name)].axes.empty(); });
}

}  // namespace onnxscope::shapes

#include "core/layout/short_names.h"

#include <algorithm>
#include <cctype>
#include <cmath>

#include "core/base/text.h"

namespace onnxscope::layout {
namespace {

constexpr size_t longestSymbol = 8;
constexpr size_t longestExpression = 14;
constexpr int64_t mostColourChannels = 4;

bool isWordLetter(char letter) { return std::isalnum(static_cast<unsigned char>(letter)) != 0; }

std::vector<std::string> lowerCaseWords(std::string_view identifier) {
  std::vector<std::string> words(1);
  for (const char letter : identifier) {
    if (isWordLetter(letter)) words.back() += static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    if (!isWordLetter(letter)) words.emplace_back();
  }
  std::erase(words, "");
  return words;
}

// Exporters number the axes that the user did not name: "unk__214", "p2o.DynamicDimension.1", "s77".
bool isNumberedByExporter(std::string_view name) {
  const std::string_view stem = name.substr(0, name.find_last_not_of("0123456789") + 1);
  if (stem.size() == name.size()) return false;
  return stem == "s" || stem.starts_with("unk_") || stem.ends_with("DynamicDimension.") || stem.ends_with("_dim_") ||
         stem.ends_with("dynamic_axes_");
}

// By where it stands: N for a first axis, and H and W for the sides of a picture.
std::string nameByPlace(const Symbol& symbol, const Shapes& shapes) {
  if (symbol.axes.empty()) return "n";
  const int axis = symbol.axes.front().index;
  const auto& shape = shapes.of(symbol.axes.front().value).shape;
  if (axis == 0) return "N";
  const auto holdsColours = [&](size_t at) {
    return shape && shape->size() == 4 && (*shape)[at].expr.constant().value_or(INT64_MAX) <= mostColourChannels;
  };
  if (holdsColours(1)) return axis == 2 ? "H" : "W";
  if (holdsColours(3)) return axis == 1 ? "H" : "W";
  return "L";
}

std::string abbreviated(std::string_view identifier) {
  static const std::unordered_map<std::string_view, std::string_view> usual{
      {"sequence", "seq"}, {"encoder", "enc"}, {"decoder", "dec"}, {"channels", "ch"}, {"features", "feat"}};
  std::vector<std::string> words = lowerCaseWords(identifier);
  if (std::ranges::count(words, "plus") > 0) return "total";
  const auto dropUnlessAlone = [&](std::string_view filler) {
    if (std::ranges::count(words, filler) < std::ssize(words)) std::erase(words, filler);
  };
  for (const char* filler : {"size", "length", "len", "num", "number", "of", "dim"}) dropUnlessAlone(filler);
  if (words.size() > 1) dropUnlessAlone("sequence");
  for (std::string& word : words) {
    if (const auto known = usual.find(word); known != usual.end()) word = known->second;
  }
  if (words.empty()) return "n";
  const std::string all = joined(words, "_");
  if (all.size() <= longestSymbol) return all;
  return words.front().size() <= longestSymbol ? words.front() : words.front().substr(0, longestSymbol / 2);
}

std::string subscript(int number) {
  std::string text;
  for (const char digit : std::to_string(number))
    text.append("\xe2\x82").push_back(static_cast<char>(0x80 + digit - '0'));
  return text;
}

// "~H/4" for a size that strides and padding have made out of one symbol.
std::optional<std::string> asProportion(const Expr& expr, const std::string& symbol, const std::string& name) {
  constexpr int64_t large = int64_t{1} << 24;
  const std::optional<int64_t> size = expr.evaluate({{symbol, large}});
  const std::optional<int64_t> tripled = expr.evaluate({{symbol, 3 * large}});
  if (!size || !tripled || *size <= 0) return std::nullopt;
  const auto isNear = [](double a, double b) { return std::abs(a - b) < 1e-3 * b; };
  const double ratio = static_cast<double>(*size) / large;
  const double factor = std::round(ratio < 1 ? 1 / ratio : ratio);
  if (!isNear(static_cast<double>(*tripled) / large, 3 * ratio)) return std::nullopt;
  if (!isNear(ratio < 1 ? 1 / ratio : ratio, factor)) return std::nullopt;
  if (factor == 1) return "~" + name;
  return fmt::format("~{}{}{}", name, ratio < 1 ? '/' : '*', factor);
}

}  // namespace

ShortNames::ShortNames(const Model& model, const Shapes& shapes) {
  const auto isMadeUp = [](const Symbol& symbol) { return symbol.isPlaceholder || isNumberedByExporter(symbol.name); };
  const auto stays = [&](const Symbol& symbol) {
    return !isMadeUp(symbol) && symbol.identifier.size() <= longestSymbol;
  };
  for (const Symbol& symbol : shapes.symbols()) {
    if (stays(symbol)) symbols_[symbol.identifier] = {claim(symbol.identifier)};
  }
  for (const Symbol& symbol : shapes.symbols()) {
    if (stays(symbol)) continue;
    const std::string name = claim(isMadeUp(symbol) ? nameByPlace(symbol, shapes) : abbreviated(symbol.identifier));
    symbols_[symbol.identifier] = {name, static_cast<int>(legend_.size())};
    legend_.push_back({name, symbol.isPlaceholder ? symbol.identifier : symbol.name});
  }
  for (const ValueId value : model.allValues()) {
    if (const auto& shape = shapes.of(value).shape) {
      for (const Dim& dim : *shape) addExpression(dim.expr);
    }
  }
}

// No identifier has a subscript, so a name with one is free.
std::string ShortNames::claim(const std::string& wish) {
  const int count = ++claims_[wish];
  return count == 1 ? wish : wish + subscript(count);
}

void ShortNames::addExpression(const Expr& expr) {
  if (!expr.term() || expressions_.contains(expr)) return;
  const std::string full = withShortSymbols(expr);
  const std::vector<std::string> symbols = expr.symbols();
  const bool isOfOne = symbols.size() == 1;
  const bool rounds = full.find("//") != full.npos && full.find('(') != full.npos;
  const auto proportion = isOfOne ? asProportion(expr, symbols.front(), name(symbols.front())) : std::nullopt;
  if (expr.asSymbol() || (full.size() <= longestExpression && !(rounds && proportion))) {
    expressions_[expr] = {full};
    return;
  }
  const std::string alias = claim(proportion.value_or(isOfOne ? "f(" + name(symbols.front()) + ")" : "size"));
  expressions_[expr] = {alias, static_cast<int>(legend_.size())};
  legend_.push_back({alias, full});
}

std::string ShortNames::withShortSymbols(const Expr& expr) const {
  std::string text;
  std::string word;
  for (const char letter : expr.text() + ' ') {
    if (isWordLetter(letter) || letter == '_') {
      word += letter;
      continue;
    }
    text += name(word);
    word.clear();
    if (letter != ' ') text += letter;
  }
  return text;
}

std::string ShortNames::name(const std::string& identifier) const {
  const auto found = symbols_.find(identifier);
  return found == symbols_.end() ? identifier : found->second.text;
}

std::string ShortNames::text(const Expr& expr) const {
  if (!expr.term()) return expr.text();
  const auto found = expressions_.find(expr);
  return found == expressions_.end() ? withShortSymbols(expr) : found->second.text;
}

std::string ShortNames::text(const ValueShape& shape) const {
  if (!shape.shape) return "?";
  std::vector<std::string> axes;
  for (const Dim& dim : *shape.shape) axes.push_back(text(dim.expr));
  return "[" + joined(axes) + "]";
}

void ShortNames::addEntries(const Expr& expr, std::set<int>& entries) const {
  if (!expr.term()) return;
  if (const auto found = expressions_.find(expr); found != expressions_.end()) entries.insert(found->second.entry);
  for (const std::string& symbol : expr.symbols()) {
    if (const auto found = symbols_.find(symbol); found != symbols_.end()) entries.insert(found->second.entry);
  }
  entries.erase(-1);
}

}  // namespace onnxscope::layout

#include "core/layout/search.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

namespace onnxscope::layout {
namespace {

enum class Match { Name, Operator, Part, Symbol, None };

bool sameLetter(char a, char b) {
  const auto lower = [](char letter) { return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter; };
  return lower(a) == lower(b);
}

bool same(std::string_view a, std::string_view b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(), sameLetter);
}

bool occurs(std::string_view word, std::string_view text) {
  return std::search(text.begin(), text.end(), word.begin(), word.end(), sameLetter) != text.end();
}

class Query {
 public:
  Query(const Shapes& shapes, std::string_view text) : shapes_(shapes) {
    for (size_t start = text.find_first_not_of(' '); start != text.npos;) {
      const size_t end = text.find(' ', start);
      words_.push_back(text.substr(start, end - start));
      start = text.find_first_not_of(' ', end);
    }
    if (words_.empty()) return;
    whole_ = {words_.front().begin(), words_.back().end()};
    for (const Symbol& symbol : shapes.symbols()) {
      if (allOccur(symbol.identifier, symbol.name)) symbols_.insert(symbol.identifier);
    }
  }

  bool isEmpty() const { return words_.empty(); }

  Match match(const Node& node) const {
    if (same(whole_, node.name) || (whole_[0] == '#' && whole_.substr(1) == std::to_string(node.id.index))) {
      return Match::Name;
    }
    if (same(whole_, node.opType)) return Match::Operator;
    return allOccur(node.name, node.opType) ? Match::Part : Match::None;
  }

  Match match(const Value& value) {
    if (same(whole_, value.name)) return Match::Name;
    if (allOccur(value.name, {})) return Match::Part;
    if (symbols_.empty()) return Match::None;
    const auto& shape = shapes_.of(value.id).shape;
    const bool hasSymbol =
        shape && std::any_of(shape->begin(), shape->end(), [&](const Dim& dim) { return mentions(dim.expr); });
    return hasSymbol ? Match::Symbol : Match::None;
  }

 private:
  bool allOccur(std::string_view a, std::string_view b) const {
    return std::all_of(words_.begin(), words_.end(),
                       [&](std::string_view word) { return occurs(word, a) || occurs(word, b); });
  }

  bool mentions(const Expr& expr) {
    if (expr.term() == nullptr) return false;
    const auto [entry, isNew] = mentions_.try_emplace(expr.term());
    if (isNew)
      entry->second = std::ranges::any_of(expr.symbols(), [&](const auto& own) { return symbols_.contains(own); });
    return entry->second;
  }

  const Shapes& shapes_;
  std::string_view whole_;
  std::vector<std::string_view> words_;
  std::unordered_set<std::string> symbols_;
  std::unordered_map<const Expr::Term*, bool> mentions_;
};

}  // namespace

std::vector<Selection> search(const Model& model, const Shapes& shapes, std::string_view text) {
  Query query(shapes, text);
  if (query.isEmpty()) return {};
  std::vector<Selection> byMatch[static_cast<int>(Match::None)];
  const auto add = [&](Match match, Selection hit) {
    if (match != Match::None) byMatch[static_cast<int>(match)].push_back(hit);
  };
  for (const NodeId node : model.allNodes()) add(query.match(model.node(node)), {.node = node});
  for (const ValueId value : model.allValues()) add(query.match(model.value(value)), {.value = value});
  std::vector<Selection> hits;
  for (const auto& some : byMatch) hits.insert(hits.end(), some.begin(), some.end());
  return hits;
}

}  // namespace onnxscope::layout

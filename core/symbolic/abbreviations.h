#pragma once

#include <unordered_map>

#include "core/symbolic/algebra.h"

namespace onnxscope {

// Short names for long expressions and their parts, after the symbols in them: "height_1", "height_width_1".
class Abbreviations {
 public:
  using Definition = std::pair<std::string, Expr>;

  // Names what the expression needs to be short, with names that are not taken.
  void add(const Expr& expr, const std::function<bool(const std::string&)>& isTaken);
  std::string text(const Expr& expr) const;
  const std::vector<Definition>& definitions() const { return definitions_; }

 private:
  void name(const Expr& expr, const std::function<bool(const std::string&)>& isTaken);

  std::vector<Definition> definitions_;
  std::unordered_map<Expr, Expr> names_;
  std::unordered_map<Expr, std::string> texts_;
  std::map<std::string, int> counts_;
};

}  // namespace onnxscope

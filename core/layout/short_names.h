#pragma once

#include <set>
#include <unordered_map>

#include "core/model/model.h"
#include "core/shapes/shapes.h"
#include "core/symbolic/algebra.h"

namespace onnxscope::layout {

// Names for sizes that are short enough for an edge: "batch" for batch_size, "H" for p2o.DynamicDimension.1, and
// "~H/4" for (H + 3) // 4. Different sizes never share a name.
class ShortNames {
 public:
  struct Entry {
    std::string name;
    std::string meaning;  // The symbol as the file writes it, or the expression in short names.

    bool operator==(const Entry&) const = default;
  };

  ShortNames() = default;
  ShortNames(const Model& model, const Shapes& shapes);

  std::string name(const std::string& identifier) const;
  std::string text(const Expr& expr) const;
  // "[batch, past+seq, 64]", or "?" when the rank is unknown.
  std::string text(const ValueShape& shape) const;

  // Every name that differs from what it stands for: the symbols, and then the expressions.
  const std::vector<Entry>& legend() const { return legend_; }
  // Adds the positions in legend() of the names that the text of the expression rests on.
  void addEntries(const Expr& expr, std::set<int>& entries) const;

 private:
  struct Name {
    std::string text;
    int entry = -1;
  };

  std::string claim(const std::string& wish);
  void addExpression(const Expr& expr);
  std::string withShortSymbols(const Expr& expr) const;

  std::unordered_map<std::string, Name> symbols_;
  std::unordered_map<Expr, Name> expressions_;
  std::unordered_map<std::string, int> claims_;
  std::vector<Entry> legend_;
};

}  // namespace onnxscope::layout

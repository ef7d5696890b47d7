#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace onnxscope {

// Sizes of symbols, by identifier.
using Sizes = std::map<std::string, int64_t, std::less<>>;

enum class Truth { No, Yes, Unknown };

// An integer expression over symbols, in canonical form. Immutable, cheap to copy and safe to share between threads.
// The default is "unknown", which spreads through arithmetic as NaN does. core/symbolic/algebra.h computes with them.
class Expr {
 public:
  struct Term;

  Expr() = default;
  Expr(int64_t value) : constant_(value) {}
  explicit Expr(std::shared_ptr<const Term> term) : term_(std::move(term)) {}
  // An input symbol: any integer from 0 up.
  static Expr symbol(std::string identifier);

  bool isKnown() const { return constant_ || term_; }
  std::optional<int64_t> constant() const { return constant_; }
  // The identifier, when the expression is one bare symbol.
  std::optional<std::string> asSymbol() const;
  // Sorted, without repeats.
  std::vector<std::string> symbols() const;
  // Nothing when it is unknown, a symbol has no size, or it divides by zero or overflows.
  std::optional<int64_t> evaluate(const Sizes& sizes) const;
  // Python: "past + sequence", "height // 16"; "?" when unknown.
  std::string text() const;

  // The same canonical form. Different forms may still be equal: see equal() in algebra.h.
  bool operator==(const Expr& other) const;
  const Term* term() const { return term_.get(); }

 private:
  std::optional<int64_t> constant_;
  std::shared_ptr<const Term> term_;
};

}  // namespace onnxscope

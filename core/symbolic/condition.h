#pragma once

#include "core/symbolic/expr.h"

namespace onnxscope {

// A statement about symbols, in canonical form. The default is "true". core/symbolic/algebra.h builds them.
class Condition {
 public:
  struct Term;

  Condition() = default;
  explicit Condition(std::shared_ptr<const Term> term) : term_(std::move(term)) {}

  // Unknown when it turns on a symbol that has no size.
  Truth evaluate(const Sizes& sizes) const;
  std::vector<std::string> symbols() const;
  // Python: "width % 2 == 0".
  std::string text() const;
  // For people: "width must be even".
  std::string sentence() const;

  bool operator==(const Condition& other) const;
  const Term* term() const { return term_.get(); }

 private:
  std::shared_ptr<const Term> term_;
};

}  // namespace onnxscope

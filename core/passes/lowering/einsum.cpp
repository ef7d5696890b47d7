#include <algorithm>

#include "core/passes/lowering/families.h"

// An Einsum of one or two operands. A string of letters names the axes of a tensor.
namespace onnxscope::lowering {
namespace {

// Digits stand for the axes of an ellipsis, and these for an axis of a matrix that no letter gives.
constexpr char noRow = '<';
constexpr char noColumn = '>';
constexpr char noInner = '=';
constexpr std::string_view ellipsisAxes = "0123456789";

bool hasLetter(std::string_view letters, char letter) { return letters.find(letter) != std::string_view::npos; }

struct EinsumOperand {
  Var value;
  std::string letters;

  // Sums over the axes that are not wanted, and adds those that it lacks with size 1.
  Var arrangedAs(std::string_view wanted) const {
    Dims summed;
    std::string kept;
    for (int64_t axis = 0; axis < std::ssize(letters); ++axis) {
      if (hasLetter(wanted, letters[axis])) {
        kept.push_back(letters[axis]);
      } else {
        summed.push_back(axis);
      }
    }
    Dims order;
    Dims missing;
    for (int64_t axis = 0; axis < std::ssize(wanted); ++axis) {
      const size_t source = kept.find(wanted[axis]);
      if (source == std::string::npos) {
        missing.push_back(axis);
      } else {
        order.push_back(static_cast<int64_t>(source));
      }
    }
    return unsqueeze(transpose(reduce("ReduceSum", value, summed, false), order), missing);
  }
};

std::string withEllipsisOf(std::string term, int64_t axes) {
  const size_t dots = term.find("...");
  if (dots == std::string::npos) return term;
  require(axes >= 0 && axes <= std::ssize(ellipsisAxes), "its ellipsis does not fit");
  return term.replace(dots, 3, ellipsisAxes.substr(ellipsisAxes.size() - axes));
}

// One letter of each kind is an axis of the matrices, and the others are batch axes, over which MatMul broadcasts.
EinsumOperand productOf(const EinsumOperand& left, const EinsumOperand& right, const std::string& output) {
  char row = noRow;
  char column = noColumn;
  char inner = noInner;
  std::string batch = output;
  for (const char letter : output) {
    if (!hasLetter(right.letters, letter)) row = letter;
    if (!hasLetter(left.letters, letter)) column = letter;
  }
  for (const char letter : left.letters) {
    if (!hasLetter(right.letters, letter) || hasLetter(output, letter)) continue;
    inner = letter;
    batch += letter;
  }
  std::erase_if(batch, [&](char letter) { return letter == row || letter == column || letter == inner; });
  return {matMul(left.arrangedAs(batch + row + inner), right.arrangedAs(batch + inner + column)), batch + row + column};
}

Vars einsum(Builder& b) {
  std::string equation = b.text("equation", "");
  std::erase(equation, ' ');
  const size_t arrow = equation.find("->");
  const std::string terms = equation.substr(0, arrow);
  const size_t comma = terms.find(',');
  const Vars values = b.inputs();
  require(values.size() <= 2 && std::ranges::count(terms, ',') + 1 == std::ssize(values), "it has over two operands");

  std::vector<EinsumOperand> operands;
  std::string all;
  for (const Var& value : values) {
    const std::string term = operands.empty() ? terms.substr(0, comma) : terms.substr(comma + 1);
    const std::string letters = withEllipsisOf(term, knownRank(value) - std::ssize(term) + 3);
    require(std::ssize(letters) == knownRank(value), "its equation does not fit its operands");
    require(std::set(letters.begin(), letters.end()).size() == letters.size(), "it takes a diagonal");
    operands.push_back({value, letters});
    all += letters;
  }
  std::string implied;
  for (const char letter : std::set(all.begin(), all.end()))
    if (hasLetter(ellipsisAxes, letter) || std::ranges::count(all, letter) == 1) implied += letter;
  const int64_t ellipsis = std::ranges::count_if(implied, [](char letter) { return hasLetter(ellipsisAxes, letter); });
  const std::string output =
      arrow == std::string::npos ? implied : withEllipsisOf(equation.substr(arrow + 2), ellipsis);
  for (const char letter : output)
    require(hasLetter(all, letter) && std::ranges::count(output, letter) == 1, "its output is invalid");
  return {(operands.size() == 1 ? operands[0] : productOf(operands[0], operands[1], output)).arrangedAs(output)};
}

}  // namespace

Family einsumLowerings() { return {byFormula("Write Einsum with MatMul", {"Einsum"}, einsum)}; }

}  // namespace onnxscope::lowering

#include "core/shapes/equations.h"

#include <algorithm>
#include <bit>

#include "core/symbolic/algebra.h"

namespace onnxscope {
namespace {

constexpr int64_t largestTrialSize = int64_t{1} << 24;
constexpr size_t mostSolutions = 4;

// The least size at which the expression reaches the value.
int64_t firstReaching(const Expr& size, const std::string& symbol, int64_t value) {
  int64_t low = 0;
  for (int64_t high = largestTrialSize; low < high;) {
    const int64_t middle = (low + high) / 2;
    if (size.evaluate({{symbol, middle}}).value_or(value - 1) >= value) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

bool search(std::span<const Equation> equations, Sizes& sizes, int& effort) {
  std::optional<Equation> easiest;
  size_t fewest = 0;
  for (const Equation& equation : equations) {
    const Expr rest = substitute(equation.size, sizes);
    const size_t open = rest.symbols().size();
    if (open == 0 && rest.constant() != equation.value) return false;
    if (open == 0 || (easiest && open >= fewest && !rest.asSymbol())) continue;
    easiest = {rest, equation.value};
    fewest = open;
  }
  if (!easiest) return true;
  const std::string symbol = easiest->size.symbols().front();
  // With several unknowns, try the sizes that people feed.
  std::vector<int64_t> candidates{1, 2, 3, 4, 5, 6, 7, 8, 0};
  for (int64_t size = 16; size <= 1024; size += size < 64 ? 4 : 32) candidates.push_back(size);
  for (const int64_t size : fewest == 1 ? solutionsOf(*easiest) : candidates) {
    if (--effort < 0) break;
    sizes[symbol] = size;
    if (search(equations, sizes, effort)) return true;
  }
  sizes.erase(symbol);
  return false;
}

}  // namespace

std::vector<int64_t> solutionsOf(const Equation& equation) {
  const std::vector<std::string> symbols = equation.size.symbols();
  if (symbols.size() != 1 || equation.value < 0 || equation.value > largestTrialSize * largestTrialSize) return {};
  const int64_t first = firstReaching(equation.size, symbols.front(), equation.value);
  std::vector<int64_t> solutions;
  for (int64_t size = first; size < first + 64; ++size) {
    if (equation.size.evaluate({{symbols.front(), size}}) != equation.value) break;
    solutions.push_back(size);
  }
  // A size that the expression only clamps is the first one.
  if (solutions.size() == 64) solutions.resize(1);
  std::ranges::stable_sort(solutions, std::greater(), [](int64_t size) { return std::countr_zero<uint64_t>(size); });
  solutions.resize(std::min(solutions.size(), mostSolutions));
  return solutions;
}

std::optional<Sizes> solve(std::span<const Equation> equations) {
  Sizes sizes;
  int effort = 4000;
  return search(equations, sizes, effort) ? std::optional(sizes) : std::nullopt;
}

Expr sizeAt(const Shapes& shapes, Place place) {
  const ValueShape& shape = shapes.of(place.value);
  const auto& sizes = place.part == Place::Part::Axis ? shape.shape : shape.elements;
  return sizes && place.index >= 0 && place.index < std::ssize(*sizes) ? (*sizes)[place.index].expr : Expr();
}

}  // namespace onnxscope

// The operands are multiplied from left to right, each pair as one batched matrix product.
#include <algorithm>
#include <cctype>

#include "providers/eigen/kernels/call.h"
#include "providers/eigen/kernels/reduction.h"

namespace onnxscope::eigen {
namespace {

// A label per axis. The axes under "..." get 1, 2 and so on from the right, all below 'A'.
using Labels = std::string;

struct Term {
  Tensor tensor;
  Labels labels;

  int64_t sizeOf(char label) const { return tensor.dims()[labels.find(label)]; }

  Dims sizesOf(const Labels& wanted) const {
    Dims dims;
    for (const char label : wanted) dims.push_back(sizeOf(label));
    return dims;
  }

  // Sums over the labels that are not wanted.
  Tensor arranged(const Labels& wanted) const {
    Dims order;
    Dims summed;
    for (const char label : wanted) order.push_back(static_cast<int64_t>(labels.find(label)));
    for (int64_t axis = 0; axis < std::ssize(labels); ++axis) {
      if (wanted.find(labels[axis]) == Labels::npos) summed.push_back(axis);
    }
    const Tensor moved = permuted(tensor, order + summed);
    return summed.empty() ? moved : reduced(Reduction::Sum, moved, part(upTo(moved.rank()), order.size()), false);
  }
};

bool holds(const Labels& labels, char label) { return labels.find(label) != Labels::npos; }

Labels filtered(const Labels& labels, FunctionRef<bool(char)> keep) {
  Labels result;
  for (const char label : labels) {
    if (keep(label)) result += label;
  }
  return result;
}

Labels labelsOf(std::string text, int64_t ellipsisRank) {
  Labels hidden;
  for (int64_t i = ellipsisRank; i > 0; --i) hidden += static_cast<char>(i);
  const size_t dots = text.find("...");
  if (dots != std::string::npos) text.erase(dots, 3);
  for (const unsigned char letter : text) {
    require(std::isalpha(letter) != 0, "the equation may hold only letters, commas, \"...\" and \"->\"");
  }
  return dots == std::string::npos ? text : text.insert(dots, hidden);
}

// A label that is repeated takes the diagonal.
Term termOf(const Call& call, size_t slot, const std::string& text) {
  const Tensor x = converted(call.input(slot), carrierOf(call.input(slot).type()));
  const Labels labels = labelsOf(text, x.rank() + 3 - std::ssize(text));
  require(std::ssize(labels) == x.rank(), "\"{}\" does not name the {} axes of {}", text, x.rank(), call.operand(slot));
  const Dims ownStrides = stridesOf(x.dims());
  Labels distinct;
  Dims dims;
  Dims strides;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (!holds(distinct, labels[axis])) {
      distinct += labels[axis];
      dims.push_back(x.dims()[axis]);
      strides.push_back(0);
    }
    const size_t at = distinct.find(labels[axis]);
    require(dims[at] == x.dims()[axis], "\"{}\" gives one letter to axes of different sizes in {}", text,
            call.operand(slot));
    strides[at] += ownStrides[axis];
  }
  return {distinct == labels ? x : strided(x, dims, strides), distinct};
}

Term multiplied(Term a, Term b, const Labels& needed) {
  for (const char label : filtered(a.labels, [&](char l) { return holds(b.labels, l); })) {
    if (a.sizeOf(label) == b.sizeOf(label)) continue;
    const bool aGrows = a.sizeOf(label) == 1;
    Term& small = aGrows ? a : b;
    require(small.sizeOf(label) == 1, "\"{}\" is {} in one operand and {} in another",
            label < 'A' ? "..." : std::string(1, label), a.sizeOf(label), b.sizeOf(label));
    small.tensor = broadcastTo(small.tensor, with(small.tensor.dims(), static_cast<int>(small.labels.find(label)),
                                                  (aGrows ? b : a).sizeOf(label)));
  }
  const Labels batch = filtered(a.labels, [&](char l) { return holds(b.labels, l) && holds(needed, l); });
  const Labels inner = filtered(a.labels, [&](char l) { return holds(b.labels, l) && !holds(needed, l); });
  const Labels rows = filtered(a.labels, [&](char l) { return !holds(b.labels, l) && holds(needed, l); });
  const Labels columns = filtered(b.labels, [&](char l) { return !holds(a.labels, l) && holds(needed, l); });
  const auto matrices = [&](const Term& term, const Labels& first, const Labels& second) {
    return term.arranged(batch + first + second)
        .reshaped({product(term.sizesOf(batch)), product(term.sizesOf(first)), product(term.sizesOf(second))});
  };
  const Tensor result = matrixProduct(matrices(a, rows, inner), matrices(b, inner, columns));
  return {result.reshaped(a.sizesOf(batch + rows) + b.sizesOf(columns)), batch + rows + columns};
}

// With no "->": the axes under "...", then the letters that appear once, in alphabetical order.
std::string implicitOutput(const std::string& inputs) {
  std::string letters = filtered(inputs, [&](char l) { return l >= 'A' && std::ranges::count(inputs, l) == 1; });
  std::ranges::sort(letters);
  return "..." + letters;
}

void einsum(Call& call) {
  const std::string equation = filtered(call.text("equation"), [](char c) { return c != ' '; });
  const size_t arrow = equation.find("->");
  const std::string left = equation.substr(0, arrow);
  require(std::ranges::count(left, ',') + 1 == std::ssize(call.inputs), "the equation \"{}\" is not for {} inputs",
          equation, call.inputs.size());
  std::vector<Term> terms;
  Labels all;
  for (size_t begin = 0; terms.size() < call.inputs.size();) {
    const size_t comma = left.find(',', begin);
    terms.push_back(termOf(call, terms.size(), left.substr(begin, comma - begin)));
    all += terms.back().labels;
    begin = comma + 1;
  }
  char ellipsisRank = 0;
  for (const char label : all) ellipsisRank = label < 'A' ? std::max(ellipsisRank, label) : ellipsisRank;
  const Labels output =
      labelsOf(arrow == std::string::npos ? implicitOutput(left) : equation.substr(arrow + 2), ellipsisRank);
  for (const char label : output) {
    require(holds(all, label) && std::ranges::count(output, label) == 1,
            "the output of \"{}\" repeats a letter or has one that no input has", equation);
  }
  Term result = terms.front();
  all.erase(0, result.labels.size());
  for (size_t i = 1; i < terms.size(); ++i)
    result = multiplied(result, terms[i], output + all.erase(0, terms[i].labels.size()));
  call.output(result.arranged(output), call.input(0).type());
}

constexpr NamedKernel einsumTable[] = {{"Einsum", einsum}};

}  // namespace

KernelTable einsumKernels() { return einsumTable; }

}  // namespace onnxscope::eigen

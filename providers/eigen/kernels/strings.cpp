#include <algorithm>

#include "providers/eigen/kernels/call.h"

namespace onnxscope::eigen {
namespace {

void stringConcat(Call& call) {
  const auto join = [](const void* a, const void* b, void* out, const Row& row) {
    for (int64_t i = 0; i < row.count; ++i) {
      static_cast<std::string*>(out)[row.start[2] + i] =
          static_cast<const std::string*>(a)[row.start[0] + i * row.step[0]] +
          static_cast<const std::string*>(b)[row.start[1] + i * row.step[1]];
    }
  };
  call.output(zipRows(call.input(0), call.input(1), ElementType::String, join));
}

// As Python's str.split: with no delimiter, at runs of white space.
std::vector<std::string_view> splitText(std::string_view text, std::string_view delimiter, int64_t mostSplits) {
  constexpr std::string_view space = " \t\n\v\f\r";
  std::vector<std::string_view> parts;
  while (true) {
    if (delimiter.empty()) {
      text.remove_prefix(std::min(text.find_first_not_of(space), text.size()));
      if (text.empty()) return parts;
    }
    const size_t end = std::ssize(parts) == mostSplits ? text.npos
                       : delimiter.empty()             ? text.find_first_of(space)
                                                       : text.find(delimiter);
    parts.push_back(text.substr(0, end));
    if (end == text.npos) return parts;
    text.remove_prefix(end + delimiter.size());
  }
}

void stringSplit(Call& call) {
  const Tensor& x = call.input(0);
  const std::string delimiter = call.text("delimiter");
  std::vector<std::vector<std::string_view>> rows;
  Dims counts;
  for (const std::string& text : x.as<std::string>()) {
    counts.push_back(std::ssize(rows.emplace_back(splitText(text, delimiter, call.integer("maxsplit", -1)))));
  }
  const int64_t width = counts.empty() ? 0 : std::ranges::max(counts);
  Tensor y = allocate(ElementType::String, x.dims() + Dims{width});
  for (size_t i = 0; i < rows.size(); ++i) std::ranges::copy(rows[i], y.mutableAs<std::string>().data() + i * width);
  call.output(y);
  call.output(1, integerTensor(counts, x.dims()));
}

constexpr NamedKernel stringsTable[] = {{"StringConcat", stringConcat}, {"StringSplit", stringSplit}};

}  // namespace

KernelTable stringKernels() { return stringsTable; }

}  // namespace onnxscope::eigen

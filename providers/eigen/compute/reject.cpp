#include "providers/eigen/compute/reject.h"

#include <fmt/args.h>

namespace onnxscope::eigen {

std::string shown(const char* text) { return text; }
std::string shown(std::string_view text) { return std::string(text); }
std::string shown(int number) { return std::to_string(number); }
std::string shown(int64_t number) { return std::to_string(number); }
std::string shown(size_t number) { return std::to_string(number); }
std::string shown(double number) { return fmt::format("{:g}", number); }
std::string shown(ElementType type) { return std::string(typeName(type)); }
std::string shown(const Dims& dims) { return dimsText(dims); }

void rejectWith(const char* format, std::initializer_list<std::string> parts) {
  fmt::dynamic_format_arg_store<fmt::format_context> arguments;
  for (const std::string& part : parts) arguments.push_back(std::string_view(part));
  throw Rejection{fmt::vformat(format, arguments)};
}

}  // namespace onnxscope::eigen

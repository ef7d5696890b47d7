#pragma once

#include <initializer_list>

#include "core/tensor/tensor.h"

namespace onnxscope::eigen {

// Thrown when a node's operands break its operator's contract. The interpreter adds which node it was.
struct Rejection {
  std::string message;
};

// How things read in a message.
std::string shown(const char* text);
std::string shown(std::string_view text);
std::string shown(int number);
std::string shown(int64_t number);
std::string shown(size_t number);
std::string shown(double number);
std::string shown(ElementType type);
std::string shown(const Dims& dims);

[[noreturn]] void rejectWith(const char* format, std::initializer_list<std::string> parts);

// Each {} stands for the next part.
template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void reject(const char* format, const Parts&... parts) {
  rejectWith(format, {shown(parts)...});
}

template <class... Parts>
void require(bool holds, const char* format, const Parts&... parts) {
  if (!holds) reject(format, parts...);
}

template <class T>
T orReject(Result<T> result) {
  if (!result) reject("{}", result.error().message);
  return std::move(*result);
}

}  // namespace onnxscope::eigen

#pragma once

#include <fmt/core.h>
#include <tl/expected.hpp>

#include <string>

namespace onnxscope {

// Why a job could not be done, in words for the user: it names the file, input or node, and the cause.
struct Error {
  std::string message;
  bool cancelled = false;
};

template <class T = void>
using Result = tl::expected<T, Error>;

template <class... Args>
tl::unexpected<Error> fail(fmt::format_string<Args...> format, Args&&... args) {
  return tl::unexpected(Error{fmt::format(format, std::forward<Args>(args)...)});
}

inline tl::unexpected<Error> fail(Error error) { return tl::unexpected(std::move(error)); }
inline tl::unexpected<Error> cancelled() { return fail(Error{"Cancelled", true}); }

}  // namespace onnxscope

#pragma once

#include "core/base/result.h"

// Inside a module an Error may be thrown; its public functions turn that back into a Result with guarded().
namespace onnxscope {

template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> text, Args&&... args) {
  throw Error{fmt::format(text, std::forward<Args>(args)...)};
}

template <class T>
T orThrow(Result<T> result) {
  if (!result) throw result.error();
  if constexpr (!std::is_void_v<T>) return std::move(*result);
}

template <class Work>
auto guarded(Work work) -> Result<decltype(work())> {
  try {
    if constexpr (std::is_void_v<decltype(work())>) {
      work();
      return {};
    } else {
      return work();
    }
  } catch (const Error& error) {
    return fail(error);
  } catch (const std::bad_alloc&) {
    return fail("there is not enough memory");
  } catch (const std::exception& error) {
    return fail("{}", error.what());
  }
}

}  // namespace onnxscope

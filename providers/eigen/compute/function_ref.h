#pragma once

#include <utility>

namespace onnxscope::eigen {

// A callable that someone else keeps alive. Much cheaper to compile and to pass than std::function.
template <class Signature>
class FunctionRef;

template <class R, class... Args>
class FunctionRef<R(Args...)> {
 public:
  template <class F>
  FunctionRef(const F& function)
      : function_(&function), call_([](const void* erased, Args... args) -> R {
          return (*static_cast<const F*>(erased))(std::forward<Args>(args)...);
        }) {}

  R operator()(Args... args) const { return call_(function_, std::forward<Args>(args)...); }

 private:
  const void* function_;
  R (*call_)(const void*, Args...);
};

}  // namespace onnxscope::eigen

#pragma once

#include <memory>
#include <stdexcept>

#include "core/platform/shared_library.h"

// OpenVINO is packaged without headers, so the little that we use of its C API is declared here.
namespace onnxscope::openvino {

// What the runtime said. Exceptions do not leave this folder.
struct Failure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Shape {
  int64_t rank = 0;
  int64_t* dims = nullptr;
};

struct Version {
  const char* build = nullptr;
  const char* description = nullptr;
};

struct ProfileEntry {
  int status;
  int64_t realMicroseconds;
  int64_t cpuMicroseconds;
  const char* name;
  const char* implementation;
  const char* type;
};

template <class T>
struct List {
  T* items = nullptr;
  size_t size = 0;
};

// A core, a model, a request, a port or a tensor.
using Handle = std::unique_ptr<void, void (*)(void*)>;

// A loaded libopenvino_c. Functions go by name, and the arguments must have exactly the types of their parameters.
class Library {
 public:
  // The bundled one for an empty path.
  explicit Library(const std::string& path);

  std::string path() const { return library_.path(); }

  template <class Signature>
  Signature* function(const char* name) const {
    return reinterpret_cast<Signature*>(address(name));
  }

  template <class... Args>
  bool attempt(const char* name, Args... args) const {
    return function<int(Args...)>(name)(args...) == 0;
  }

  template <class... Args>
  void call(const char* name, Args... args) const {
    check(function<int(Args...)>(name)(args...));
  }

  // For a function whose last parameter receives the result.
  template <class T, class... Args>
  T get(const char* name, Args... args) const {
    T result{};
    call(name, args..., &result);
    return result;
  }

  template <class... Args>
  Handle create(const char* freeName, const char* name, Args... args) const {
    return own(freeName, get<void*>(name, args...));
  }

  Handle own(const char* freeName, void* object) const { return {object, function<void(void*)>(freeName)}; }
  void check(int status) const;

 private:
  void* address(const char* name) const;

  SharedLibrary library_;
};

}  // namespace onnxscope::openvino

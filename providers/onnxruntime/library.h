#pragma once

#include <onnxruntime_c_api.h>

#include <memory>
#include <mutex>
#include <stdexcept>
#include <string>
#include <vector>

namespace onnxscope::ort {

// What the runtime said. Exceptions do not leave this folder.
struct Failure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

struct LogLine {
  OrtLoggingLevel severity;
  std::string text;
};

// A loaded libonnxruntime with its environment.
class Library {
 public:
  // The bundled one for an empty path. Each is loaded once.
  static Library& load(const std::string& path);

  const OrtApi& api() const { return *api_; }
  OrtEnv* environment() const { return environment_; }
  const std::string& version() const { return version_; }
  const std::string& path() const { return path_; }
  // Functions of a later release than the library's are not in its table.
  bool hasRelease(int minor) const { return minor_ >= minor; }
  void needRelease(int minor, std::string_view feature) const;
  // Its numbers for the 2-bit types and float8e8m0 are not ONNX's. All releases report a tensor's type by their own,
  // but only newer ones create tensors by them.
  bool createsTensorsByOwnNumbers() const { return createsTensorsByOwnNumbers_; }
  // Without the suffix "ExecutionProvider".
  std::vector<std::string> executionProviders() const;
  // What has been logged since the last call.
  std::vector<LogLine> takeLog();

  void check(OrtStatus* status) const;

  // Calls a function whose last parameter receives the result.
  template <class T, class Function, class... Args>
  T get(Function function, Args... args) const {
    T result{};
    check(function(args..., &result));
    return result;
  }

  template <class T, class Function, class... Args>
  Owned<T> create(void (*release)(T*), Function function, Args... args) const {
    return {get<T*>(function, args...), release};
  }

 private:
  explicit Library(const std::string& path);
  void createEnvironment();
  bool reportsTypeAsCreated(ONNXTensorElementDataType type) const;

  const OrtApi* api_ = nullptr;
  OrtEnv* environment_ = nullptr;
  std::string version_;
  std::string path_;
  int minor_ = 0;
  bool createsTensorsByOwnNumbers_ = false;
  std::mutex logMutex_;
  std::vector<LogLine> log_;
};

std::string shortProviderName(std::string_view executionProvider);

}  // namespace onnxscope::ort

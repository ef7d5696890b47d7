#include "providers/openvino/library.h"

namespace onnxscope::openvino {
namespace {

constexpr const char* bundledName = "libopenvino_c.so.2640";  // The version in environment.yml.
constexpr int invalidParameter = -14;

SharedLibrary open(const std::string& path) {
  Result<SharedLibrary> library = SharedLibrary::open(path.empty() ? bundledName : path);
  if (!library) throw Failure("OpenVINO could not be loaded: " + library.error().message);
  return *library;
}

}  // namespace

Library::Library(const std::string& path) : library_(open(path)) {}

void* Library::address(const char* name) const {
  if (void* symbol = library_.symbol(name)) return symbol;
  throw Failure(fmt::format("{} has no {}. Choose the libopenvino_c.so of a recent OpenVINO.", path(), name));
}

void Library::check(int status) const {
  if (status == 0) return;
  // The last message is an earlier failure's unless an exception caused this one.
  const Handle text = own("ov_free", status == invalidParameter ? nullptr : function<void*()>("ov_get_last_err_msg")());
  std::string message =
      text ? static_cast<const char*>(text.get()) : function<const char*(int)>("ov_get_error_info")(status);
  message.erase(message.find_last_not_of(" \n") + 1);
  throw Failure(message);
}

}  // namespace onnxscope::openvino

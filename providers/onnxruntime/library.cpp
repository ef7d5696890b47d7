#include "providers/onnxruntime/library.h"

#include <algorithm>
#include <cstdio>
#include <map>
#include <utility>

#include "core/platform/environment.h"
#include "core/platform/shared_library.h"
#include "providers/onnxruntime/placement_log.h"

namespace onnxscope::ort {
namespace {

constexpr int oldestRelease = 12;
constexpr size_t mostLogLines = 200'000;

}  // namespace

Library& Library::load(const std::string& path) {
  // Never destroyed: the runtime's own statics may be gone by then.
  static auto& libraries = *new std::map<std::string, Library*>;
  Library*& library = libraries[path];
  if (!library) library = new Library(path);
  return *library;
}

Library::Library(const std::string& path) {
  setEnvironmentVariable("ORT_DISABLE_TELEMETRY", "1");
  unsetEnvironmentVariable("ORT_LOAD_CONFIG_FROM_MODEL");
  const Result<SharedLibrary> library = SharedLibrary::open(path.empty() ? "libonnxruntime.so.1" : path);
  if (!library) throw Failure("ONNX Runtime could not be loaded: " + library.error().message);
  path_ = library->path();
  const auto entry = reinterpret_cast<decltype(&OrtGetApiBase)>(library->symbol("OrtGetApiBase"));
  if (!entry) throw Failure(path_ + " is not ONNX Runtime: it has no OrtGetApiBase. Choose a libonnxruntime.so.");

  version_ = entry()->GetVersionString();
  if (std::sscanf(version_.c_str(), "1.%d", &minor_) != 1) minor_ = ORT_API_VERSION;
  minor_ = std::min(minor_, ORT_API_VERSION);
  needRelease(oldestRelease, "onnxscope");
  api_ = entry()->GetApi(minor_);
  if (!api_) throw Failure(fmt::format("ONNX Runtime {} does not offer version {} of its API.", version_, minor_));
  createEnvironment();
  createsTensorsByOwnNumbers_ = hasRelease(24) && reportsTypeAsCreated(ONNX_TENSOR_ELEMENT_DATA_TYPE_INT2);
}

bool Library::reportsTypeAsCreated(ONNXTensorElementDataType type) const try {
  const int64_t length = 4;
  auto* allocator = get<OrtAllocator*>(api_->GetAllocatorWithDefaultOptions);
  const auto value = create(api_->ReleaseValue, api_->CreateTensorAsOrtValue, allocator, &length, 1, type);
  const auto info = create(api_->ReleaseTensorTypeAndShapeInfo, api_->GetTensorTypeAndShape, value.get());
  return get<ONNXTensorElementDataType>(api_->GetTensorElementType, info.get()) == type;
} catch (const Failure&) {
  return false;
}

// Its thread pool serves the many small sessions of stepping. A whole run has its own, as in the user's program.
void Library::createEnvironment() {
  const auto threading = create(api_->ReleaseThreadingOptions, api_->CreateThreadingOptions);
  check(api_->SetGlobalInterOpNumThreads(threading.get(), 1));
  check(api_->SetGlobalSpinControl(threading.get(), 0));
  const OrtLoggingFunction record = [](void* self, OrtLoggingLevel severity, const char*, const char*,
                                       const char* location, const char* text) {
    auto& library = *static_cast<Library*>(self);
    const std::lock_guard lock(library.logMutex_);
    const bool wanted = severity >= ORT_LOGGING_LEVEL_WARNING ||
                        std::string_view(text).starts_with("GraphTransformer") || fallbackIn(text).has_value() ||
                        listsPlacement(location);
    if (wanted && library.log_.size() < mostLogLines) library.log_.push_back({severity, text});
  };
  environment_ = get<OrtEnv*>(api_->CreateEnvWithCustomLoggerAndGlobalThreadPools, record, this,
                              ORT_LOGGING_LEVEL_WARNING, "onnxscope", threading.get());
  check(api_->DisableTelemetryEvents(environment_));
}

void Library::needRelease(int minor, std::string_view feature) const {
  if (hasRelease(minor)) return;
  throw Failure(fmt::format("{} needs ONNX Runtime 1.{} or later, and {} is {}.", feature, minor, path_, version_));
}

std::vector<std::string> Library::executionProviders() const {
  char** names = nullptr;
  int count = 0;
  check(api_->GetAvailableProviders(&names, &count));
  std::vector<std::string> providers;
  for (int i = 0; i < count; ++i) providers.push_back(shortProviderName(names[i]));
  check(api_->ReleaseAvailableProviders(names, count));
  std::erase(providers, "Azure");  // It runs nothing here: it calls servers that a model names.
  return providers;
}

std::vector<LogLine> Library::takeLog() {
  const std::lock_guard lock(logMutex_);
  return std::exchange(log_, {});
}

void Library::check(OrtStatus* status) const {
  if (!status) return;
  const Owned<OrtStatus> owned(status, api_->ReleaseStatus);
  std::string message = api_->GetErrorMessage(status);
  message.erase(message.find_last_not_of(" \n") + 1);
  throw Failure(message);
}

std::string shortProviderName(std::string_view executionProvider) {
  constexpr std::string_view suffix = "ExecutionProvider";
  std::string name(executionProvider);
  if (const size_t start = name.rfind(suffix); start != std::string::npos) name.erase(start, suffix.size());
  return name;
}

}  // namespace onnxscope::ort

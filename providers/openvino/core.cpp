#include "providers/openvino/core.h"

#include <filesystem>

#include "core/base/text.h"
#include "core/model/editor.h"
#include "core/model/load.h"
#include "core/model/save.h"
#include "providers/api/external_data.h"
#include "providers/api/runtime_choice.h"

namespace onnxscope::openvino {
namespace {

constexpr int unsupportedType = -1;

template <class T>
T orThrow(Result<T> result) {
  if (!result) throw Failure(result.error().message);
  return *std::move(result);
}

// It looks for the external data of a model in memory in the current folder.
class InFolder {
 public:
  explicit InFolder(const std::string& folder) { std::filesystem::current_path(folder, ignored_); }
  InFolder(const InFolder&) = delete;
  ~InFolder() { std::filesystem::current_path(previous_, ignored_); }

 private:
  std::error_code ignored_;  // The runtime reports the data that it then cannot find.
  std::filesystem::path previous_ = std::filesystem::current_path(ignored_);
};

ModelPtr modelWithInputOf(ElementType type) {
  const ModelPtr model = orThrow(parseModelText(
      R"(<ir_version: 10, opset_import: ["": 21]> probe (float[2] x) => (int64[1] y) { y = Shape(x) })"));
  ModelEditor editor(model);
  editor.value(model->mainGraph().inputs.front()).declared.element = type;
  return editor.finish();
}

}  // namespace

Core::Core(const ProviderConfig& config)
    : library_(config.runtimeLibrary == bundledLibrary ? "" : config.runtimeLibrary),
      core_(library_.create("ov_core_free", "ov_core_create")),
      device_(config.device.empty() ? "CPU" : config.device),
      plugin_(device_.substr(0, device_.find(':'))) {
  char* properties = nullptr;
  if (!library_.attempt("ov_core_get_property", core_.get(), plugin_.c_str(), "SUPPORTED_PROPERTIES", &properties)) {
    const std::vector<std::string> found = devices();
    throw Failure(
        fmt::format("OpenVINO has no device \"{}\". It found {}.", device_, found.empty() ? "none" : listed(found)));
  }
  library_.own("ov_free", properties);
  // On some processors it would compute in bfloat16. AUTO and HETERO hand their work to the CPU's plug-in.
  if (device_.find("CPU") != std::string::npos || device_ == "AUTO")
    setProperty("CPU", "INFERENCE_PRECISION_HINT", "f32");
  if (config.threads > 0) setProperty(plugin_, "INFERENCE_NUM_THREADS", std::to_string(config.threads));
  for (const auto& [key, value] : config.options) setProperty(plugin_, key, value);
  if (!config.customOpLibrary.empty())
    library_.call("ov_core_add_extension", core_.get(), config.customOpLibrary.c_str());
}

std::string Core::version() const {
  auto version = library_.get<Version>("ov_get_openvino_version");
  const Handle owner = library_.own("ov_version_free", &version);
  const std::string_view build = version.build;
  return std::string(build.substr(0, build.find('-')));
}

std::vector<std::string> Core::devices() const {
  auto list = library_.get<List<char*>>("ov_core_get_available_devices", core_.get());
  const Handle owner = library_.own("ov_available_devices_free", &list);
  return {list.items, list.items + list.size};
}

void Core::setProfiling(bool on) {
  if (on != isProfiling_) setProperty(plugin_, "PERF_COUNT", on ? "YES" : "NO");
  isProfiling_ = on;
}

void Core::setProperty(const std::string& device, const std::string& key, const std::string& value) {
  const auto set = library_.function<int(void*, const char*, ...)>("ov_core_set_property");
  library_.check(set(core_.get(), device.c_str(), key.c_str(), value.c_str(), nullptr));
}

Handle Core::read(std::string_view serializedModel) const {
  return library_.create("ov_model_free", "ov_core_read_model_from_memory_buffer", core_.get(), serializedModel.data(),
                         serializedModel.size(), static_cast<void*>(nullptr));
}

Handle Core::read(const Model& model) const {
  const auto readFile = [&](const std::string& path) {
    return library_.create("ov_model_free", "ov_core_read_model", core_.get(), path.c_str(), "");
  };
  // It picks the format by the file's name.
  if (model.isAsLoaded() && model.path().ends_with(".onnx")) return readFile(model.path());
  const ExternalData external = externalDataOf(model);
  if (external.hasLinks) return readFile(SavedCopy(model).path());
  const std::string bytes = orThrow(serializeModel(model));
  const InFolder folder(external.folder);
  return read(bytes);
}

Handle Core::compile(const Handle& model) const {
  const auto compile = library_.function<int(void*, void*, const char*, size_t, void**, ...)>("ov_core_compile_model");
  void* compiled = nullptr;
  library_.check(compile(core_.get(), model.get(), device_.c_str(), 0, &compiled));
  return library_.own("ov_compiled_model_free", compiled);
}

// The numbers change between versions, so the library is asked what it calls the type of a model's input.
int Core::numberOf(ElementType type) {
  const auto [entry, added] = typeNumbers_.emplace(type, unsupportedType);
  // Its CPU plug-in damages the heap when it copies strings, and the process dies in some later run.
  if (!added || type == ElementType::String) return entry->second;
  try {
    const Handle model = read(*modelWithInputOf(type));
    const Handle port = library_.create("ov_output_const_port_free", "ov_model_const_input", model.get());
    return entry->second = library_.get<int>("ov_port_get_element_type", port.get());
  } catch (const Failure&) {
    return unsupportedType;
  }
}

ElementType Core::typeOf(int number) {
  for (int candidate = 1; elementTypeFromNumber(candidate) != ElementType::Undefined; ++candidate) {
    if (numberOf(elementTypeFromNumber(candidate)) == number) return elementTypeFromNumber(candidate);
  }
  throw Failure(fmt::format("OpenVINO gave a tensor of its type {}, which cannot be read.", number));
}

Handle Core::toRuntime(const Tensor& tensor) {
  Dims dims = tensor.dims();
  const Shape shape{tensor.rank(), dims.data()};
  const int type = numberOf(tensor.type());
  if (type == unsupportedType)
    throw Failure(fmt::format("OpenVINO cannot be given {} tensors.", typeName(tensor.type())));
  if (tensor.count() > 0 && bitWidth(tensor.type()) >= 8)
    return library_.create("ov_tensor_free", "ov_tensor_create_from_host_ptr", type, shape, tensor.bytes().data());
  Handle handle = library_.create("ov_tensor_free", "ov_tensor_create", type, shape);
  if (tensor.count() > 0)
    tensor.packed().copy(static_cast<char*>(library_.get<void*>("ov_tensor_data", handle.get())), std::string::npos);
  return handle;
}

Tensor Core::fromRuntime(const Handle& tensor) {
  const ElementType type = typeOf(library_.get<int>("ov_tensor_get_element_type", tensor.get()));
  Dims dims;
  // Some versions refuse to give the shape of a scalar.
  if (Shape shape; library_.attempt("ov_tensor_get_shape", tensor.get(), &shape)) {
    dims.assign(shape.dims, shape.dims + shape.rank);
    library_.attempt("ov_shape_free", &shape);
  }
  const auto count = library_.get<size_t>("ov_tensor_get_size", tensor.get());
  const void* data = count == 0 ? nullptr : library_.get<void*>("ov_tensor_data", tensor.get());
  return orThrow(
      Tensor::fromPacked(type, dims, {static_cast<const std::byte*>(data), (count * bitWidth(type) + 7) / 8}));
}

}  // namespace onnxscope::openvino

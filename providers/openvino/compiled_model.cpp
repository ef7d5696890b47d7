#include "providers/openvino/compiled_model.h"

namespace onnxscope::openvino {

CompiledModel::CompiledModel(Core& core, const Handle& model)
    : core_(core),
      compiled_(core.compile(model)),
      request_(
          core.library().create("ov_infer_request_free", "ov_compiled_model_create_infer_request", compiled_.get())) {}

bool CompiledModel::feed(const std::string& name, const Datum& datum) {
  const Library& library = core_.library();
  void* found = nullptr;
  if (!library.attempt("ov_compiled_model_input_by_name", compiled_.get(), name.c_str(), &found)) return false;
  const Handle port = library.own("ov_output_const_port_free", found);
  if (!datum.isTensor())
    throw Failure(fmt::format("OpenVINO takes only tensors, and this input is a {}.", datumText(datum)));
  library.call("ov_infer_request_set_tensor_by_const_port", request_.get(), found, core_.toRuntime(datum.tensor).get());
  return true;
}

void CompiledModel::infer() { core_.library().call("ov_infer_request_infer", request_.get()); }

std::vector<Datum> CompiledModel::outputs() {
  const Library& library = core_.library();
  std::vector<Datum> outputs(library.get<size_t>("ov_compiled_model_outputs_size", compiled_.get()));
  for (size_t i = 0; i < outputs.size(); ++i) {
    outputs[i] = core_.fromRuntime(
        library.create("ov_tensor_free", "ov_infer_request_get_output_tensor_by_index", request_.get(), i));
  }
  return outputs;
}

std::vector<KernelTime> CompiledModel::profile() const {
  auto list = core_.library().get<List<ProfileEntry>>("ov_infer_request_get_profiling_info", request_.get());
  const Handle owner = core_.library().own("ov_profiling_info_list_free", &list);
  constexpr int executed = 2;
  std::vector<KernelTime> kernels;
  for (const ProfileEntry& entry : std::span(list.items, list.size)) {
    if (entry.status != executed) continue;
    kernels.push_back({entry.name, entry.type, {}, static_cast<double>(entry.realMicroseconds) * 1e-6});
  }
  return kernels;
}

}  // namespace onnxscope::openvino

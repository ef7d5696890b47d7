#include "providers/openvino/compiled_model.h"

#include "core/model/model.h"

namespace onnxscope::openvino {
namespace {

// OpenVINO removes a node that only passes its first input on, such as a Dropout, and may give the input its name.
ValueId inputBehind(const Model& graph, std::string_view portName) {
  ValueId value = graph.findValue(portName);
  while (value && graph.producer(value)) {
    const Node& node = graph.node(graph.producer(value));
    value = node.domain.empty() && node.subgraphs().empty() ? node.input(0) : ValueId{};
  }
  return value;
}

}  // namespace

CompiledModel::CompiledModel(Core& core, const Handle& model, const Model& graph)
    : core_(core),
      compiled_(core.compile(model)),
      request_(
          core.library().create("ov_infer_request_free", "ov_compiled_model_create_infer_request", compiled_.get())) {
  findPorts(graph);
}

// They come in the order of the graph's inputs, but those that nothing reads may be missing.
void CompiledModel::findPorts(const Model& graph) {
  const Library& library = core_.library();
  const std::span<const ValueId> inputs = graph.feedInputs();
  const auto count = library.get<size_t>("ov_compiled_model_inputs_size", compiled_.get());
  for (size_t i = 0; i < count; ++i) {
    Handle port = library.create("ov_output_const_port_free", "ov_compiled_model_input_by_index", compiled_.get(), i);
    const Handle owner = library.create("ov_free", "ov_port_get_any_name", port.get());
    const char* name = static_cast<const char*>(owner.get());
    const ValueId input = count == inputs.size() ? inputs[i] : inputBehind(graph, name);
    // It would run on whatever is in the memory of an input that is not fed.
    if (!input || ports_.contains(graph.value(input).name))
      throw Failure(fmt::format("OpenVINO wants an input {}, which the model does not have.", name));
    ports_.emplace(graph.value(input).name, std::move(port));
  }
  for (const ValueId input : inputs) ports_.try_emplace(graph.value(input).name, nullptr, nullptr);
}

bool CompiledModel::feed(const std::string& name, const Datum& datum) {
  const auto port = ports_.find(name);
  if (port == ports_.end()) return false;
  if (!port->second) return true;
  if (!datum.isTensor())
    throw Failure(fmt::format("OpenVINO takes only tensors, and this input is a {}.", datumText(datum)));
  core_.library().call("ov_infer_request_set_tensor_by_const_port", request_.get(), port->second.get(),
                       core_.toRuntime(datum.tensor).get());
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

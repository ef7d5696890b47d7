#pragma once

#include "providers/api/run.h"
#include "providers/openvino/core.h"

namespace onnxscope::openvino {

// A model that is ready to run on the core's device.
class CompiledModel {
 public:
  // `graph` is the ONNX model that OpenVINO read `model` from.
  CompiledModel(Core& core, const Handle& model, const Model& graph);

  // False if the graph has no such input. The datum is not copied, so it must live until the outputs have been read,
  // and every input must be fed again for the next run.
  bool feed(const std::string& name, const Datum& datum);
  void infer();
  // In the order of the graph's outputs.
  std::vector<Datum> outputs();
  // Without their nodes. PERF_COUNT must have been on.
  std::vector<KernelTime> profile() const;

 private:
  void findPorts(const Model& graph);

  Core& core_;
  Handle compiled_;
  Handle request_;
  std::map<std::string, Handle> ports_;  // Null for an input that OpenVINO dropped, because nothing reads it.
};

}  // namespace onnxscope::openvino

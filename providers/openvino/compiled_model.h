#pragma once

#include "providers/api/run.h"
#include "providers/openvino/core.h"

namespace onnxscope::openvino {

// A model that is ready to run on the core's device.
class CompiledModel {
 public:
  CompiledModel(Core& core, const Handle& model);

  // False if it has no such input: OpenVINO drops those that nothing reads.
  bool feed(const std::string& name, const Datum& datum);
  void infer();
  // In the order of the graph's outputs.
  std::vector<Datum> outputs();
  // Without their nodes. PERF_COUNT must have been on.
  std::vector<KernelTime> profile() const;

 private:
  Core& core_;
  Handle compiled_;
  Handle request_;
};

}  // namespace onnxscope::openvino

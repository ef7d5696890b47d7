#pragma once

#include "app/services/common/experiment.h"

namespace onnxscope {

// The run that an optimised one is held against. It has optimisation off, or only the basic level if the model does not
// run without: ONNX Runtime cannot load some float16 models until their needless Casts are gone.
struct ReferenceRun {
  ProviderConfig config;
  RunResult result;

  // "with optimisation off".
  std::string_view setting() const;
};

ReferenceRun referenceRun(const Experiment& experiment, const ModelPtr& model, const NamedData& feeds,
                          const ProviderConfig& optimized);

}  // namespace onnxscope

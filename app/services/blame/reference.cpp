#include "app/services/blame/reference.h"

namespace onnxscope {

std::string_view ReferenceRun::setting() const {
  return config.optimization == Optimization::None ? "with optimisation off" : "with only basic optimisation";
}

ReferenceRun referenceRun(const Experiment& experiment, const ModelPtr& model, const NamedData& feeds,
                          const ProviderConfig& optimized) {
  const auto runAt = [&](Optimization level) {
    ProviderConfig config = optimized;
    config.optimization = level;
    return ReferenceRun{config, experiment.run(model, feeds, config)};
  };
  ReferenceRun plain = runAt(Optimization::None);
  const bool isRefused = plain.result.failure && plain.result.failure->stage == RunFailure::Stage::Load;
  if (!isRefused || optimized.optimization == Optimization::Basic) return plain;
  ReferenceRun basic = runAt(Optimization::Basic);
  return basic.result.failure ? plain : basic;
}

}  // namespace onnxscope

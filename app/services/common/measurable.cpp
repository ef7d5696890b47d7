#include "app/services/common/measurable.h"

#include "core/base/guarded.h"
#include "core/model/model.h"
#include "core/tensor/statistics.h"

namespace onnxscope {

void refuseUnmeasurable(const Model& model, const NamedData& outputs, const Samples& samples, size_t index) {
  for (const ValueId id : model.mainGraph().outputs) {
    const auto output = outputs.find(model.value(id).name);
    if (output == outputs.end() || !output->second.isTensor() || allFinite(output->second.tensor)) continue;
    const Statistics numbers = statisticsOf(output->second.tensor);
    // Masked scores are infinite by design, and generated values often stray outside a model's domain.
    if (numbers.finite > 0 && (numbers.nans == 0 || samples.areGenerated())) continue;
    const std::string_view what = numbers.nans > 0 ? "NaN" : "only Inf";
    if (samples.areGenerated()) {
      refuse("On generated values the original gives {} in {}, so no accuracy can be measured. Give real samples.",
             what, output->first);
    }
    refuse("On {} the original gives {} in {}, so no accuracy can be measured there. Correct or remove that sample.",
           samples.name(index), what, output->first);
  }
}

}  // namespace onnxscope

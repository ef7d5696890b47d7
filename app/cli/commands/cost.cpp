#include "app/cli/reports/cost.h"

#include "app/cli/commands/commands.h"
#include "app/cli/inputs.h"
#include "app/cli/reports/json.h"
#include "app/services/modules.h"
#include "app/services/reports/cost_json.h"
#include "core/diagnose/examination.h"

namespace onnxscope {

Verdict costCommand(const Options& options) {
  const Inputs inputs(options);
  const Progress progress = terminal::progress();
  const FeedShapes fed = planShapes(*inputs.model, *inputs.symbolic, inputs.plan);
  // As in the window, which infers again only once the user has said something of the sizes.
  const ShapesPtr concrete =
      inputs.plan.saysNothingOfSizes()
          ? nullptr
          : orThrow(inferShapes(*inputs.model, feedFacts(*inputs.model, inputs.plan, fed), progress));
  const ModelCostPtr cost = orThrow(costOf(inputs.model, inputs.symbolic, concrete, fed.sizes, progress));
  const layout::StructurePtr structure = orThrow(layout::findStructure(inputs.model, inputs.symbolic, progress));
  const int module = options.module.empty() ? -1 : orThrow(moduleNamed(*structure, options.module));
  reportResult(
      options, [&] { return costJson(*cost, *structure, module); },
      [&] { printCost(*cost, *structure, module, options.formulas); });
  return Verdict::Clean;
}

}  // namespace onnxscope

#include "app/canvas/image_export.h"
#include "app/canvas/painting/text_cache.h"
#include "app/cli/commands/commands.h"
#include "app/cli/inputs.h"
#include "app/cli/reports/json.h"
#include "app/cli/terminal.h"
#include "app/services/modules.h"

namespace onnxscope {

Verdict renderCommand(const Options& options) {
  orThrow(canvas::checkImagePath(options.output));
  const Inputs inputs(options);
  using Opening = layout::ViewState::Opening;
  layout::ViewState state{.opening = options.flat ? Opening::All : Opening::Automatic,
                          .horizontal = options.horizontal};
  const layout::StructurePtr structure = layout::findStructure(inputs.model, inputs.symbolic);
  if (!options.module.empty()) {
    const layout::Module& module = structure->modules[orThrow(moduleNamed(*structure, options.module))];
    state.graph = module.graph;
    state.alone = module.key;
  }
  const layout::ScenePtr scene = orThrow(layout::makeScene(structure, state, canvas::textMetrics()));
  const Theme& theme = options.theme == "dark" ? darkTheme() : lightTheme();
  const std::string notice =
      orThrow(canvas::exportImage(*scene, {.concrete = inputs.concreteShapes()}, theme, options.output));

  if (!notice.empty()) terminal::log(notice);
  const auto toJson = [&] { return Json{{"output", options.output}, {"notice", textOrNull(notice)}}; };
  reportResult(options, toJson, [&] { terminal::print(terminal::styled("Wrote " + options.output)); });
  return Verdict::Clean;
}

}  // namespace onnxscope

#include "app/canvas/image_export.h"
#include "app/canvas/lettering.h"
#include "app/cli/commands.h"
#include "app/cli/inputs.h"
#include "app/cli/json.h"
#include "app/cli/terminal.h"
#include "core/shapes/infer.h"

namespace onnxscope {

Result<Verdict> renderCommand(const Options& options) {
  if (const Result<> checked = canvas::checkImagePath(options.output); !checked) return fail(checked.error());
  const Result<ModelPtr> model = openModel(options);
  if (!model) return fail(model.error());
  const Result<ShapesPtr> shapes = inferShapes(**model, {}, terminal::progress());
  if (!shapes) return fail(shapes.error());

  using Opening = layout::ViewState::Opening;
  const layout::ViewState state{.opening = options.flat ? Opening::All : Opening::Automatic,
                                .horizontal = options.horizontal};
  const auto scene = layout::makeScene(layout::findStructure(*model, *shapes), state, canvas::textMetrics());
  if (!scene) return fail(scene.error());
  const Theme& theme = options.theme == "dark" ? darkTheme() : lightTheme();
  const Result<std::string> notice = canvas::exportImage(**scene, {}, theme, options.output);
  if (!notice) return fail(notice.error());

  if (!notice->empty()) terminal::log(*notice);
  if (options.json) {
    printJson({{"output", options.output}, {"notice", notice->empty() ? Json() : Json(*notice)}});
  } else {
    terminal::print(terminal::styled("Wrote " + options.output));
  }
  return Verdict::Clean;
}

}  // namespace onnxscope

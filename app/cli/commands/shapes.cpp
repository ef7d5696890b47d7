#include "app/cli/reports/shapes.h"

#include "app/cli/commands/commands.h"
#include "app/cli/inputs.h"
#include "app/cli/terminal.h"
#include "core/tensor/npy.h"

namespace onnxscope {

Verdict shapesCommand(const Options& options) {
  // Left for the exit to free: taking a large model apart costs an eighth of this command.
  static const Inputs& inputs = *new Inputs(options);
  if (!options.savedFeeds.empty()) orThrow(writeNpz(options.savedFeeds, inputs.feeds().data));
  const ShapeListing listing{*inputs.model, *inputs.symbolic, inputs.concreteShapes(), inputs.givenSizes().sizes};
  if (options.json) {
    writeShapesJson(listing, terminal::print);
  } else {
    printShapes(listing);
  }
  return Verdict::Clean;
}

}  // namespace onnxscope

#include "app/cli/commands/commands.h"
#include "app/cli/inputs.h"
#include "app/cli/reports/json.h"
#include "app/cli/reports/model_diff.h"
#include "app/cli/terminal.h"
#include "app/services/reports/comparison_json.h"

namespace onnxscope {

Verdict diffCommand(const Options& options) {
  const ModelPtr before = openModel(options.model, options);
  const ModelPtr after = openModel(options.against, options);
  const ModelDiff diff = orThrow(diffModels(before, after, terminal::progress()));
  if (diff.changes.empty() && !diff.unread.empty())
    refuse("the graphs are the same, but not all weights could be compared: {}", diff.unread.front());
  reportResult(options, [&] { return diffJson(diff); }, [&] { printDiff(diff); });
  return diff.changes.empty() ? Verdict::Clean : Verdict::FoundError;
}

}  // namespace onnxscope

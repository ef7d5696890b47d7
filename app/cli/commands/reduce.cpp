#include "app/services/reduce.h"

#include "app/cli/commands/commands.h"
#include "app/cli/inputs.h"
#include "app/cli/reports/json.h"
#include "app/cli/terminal.h"
#include "app/services/reports/edit_json.h"
#include "core/base/text.h"
#include "core/diagnose/runtime_gist.h"
#include "core/model/model.h"

namespace onnxscope {
namespace {

constexpr size_t mostNodesPrinted = 20;

std::vector<std::string> nodeNames(const Model& model) {
  std::vector<std::string> names;
  for (const NodeId id : model.mainGraph().nodes)
    names.push_back(model.displayName(id) + " (" + model.node(id).opType + ')');
  return names;
}

void printReduction(const Reduction& reduction, const ReductionFiles& files) {
  using namespace terminal;
  print(styled(reduction.headline(), Style::Success));
  print(styled("  nodes: " + listed(nodeNames(*reduction.model), "and", mostNodesPrinted)));
  print(styled("  fault: " + runtimeGist(reduction.symptom.message)));
  const bool canHide = !reduction.triedRandomWeights && !reduction.kept.empty();
  print(styled("  " + reduction.privacyText() + (canHide ? " --random-weights replaces them where it can." : "")));
  print(styled(fmt::format("Wrote {}, {} and {}", files.model, files.feeds, files.script)));
}

}  // namespace

Verdict reduceCommand(const Options& options) {
  const Inputs inputs(options);
  const Feeds feeds = inputs.feeds();
  const ReductionFiles files(options.output);
  orThrow(files.checkSpare(*inputs.model, inputs.plan));
  for (const std::string& path : {files.feeds, files.script}) orThrow(filesNamedBy(options).checkMayWrite(path));
  Worker worker;
  const ReduceRequest request{inputs.model, options.provider(), feeds.data, options.randomWeights};
  const Reduction reduction = orThrow(reduceModel(worker, request, terminal::progress()));
  orThrow(files.write(reduction, terminal::progress()));
  reportResult(
      options, [&] { return reductionJson(reduction, files, feeds); }, [&] { printReduction(reduction, files); });
  return Verdict::Clean;
}

}  // namespace onnxscope

#include "app/cli/dispatch.h"

#include "app/cli/commands.h"
#include "app/cli/json.h"
#include "app/cli/terminal.h"

namespace onnxscope {
namespace {

Result<Verdict> perform(const Options& options) {
  const std::map<std::string, Result<Verdict> (*)(const Options&)> commands{
      {"shapes", shapesCommand},   {"check", checkCommand},   {"run", runCommand},
      {"fix", fixCommand},         {"edit", editCommand},     {"render", renderCommand},
      {"compare", compareCommand}, {"reduce", reduceCommand}, {"providers", providersCommand}};
  try {
    return commands.at(options.command)(options);
  } catch (const std::bad_alloc&) {
    return fail("there is not enough memory");
  }
}

}  // namespace

int dispatchCommand(const Options& options) {
  const Result<Verdict> verdict = perform(options);
  if (verdict) return static_cast<int>(*verdict);
  terminal::log("onnxscope: " + verdict.error().message);
  if (options.json) printJson({{"error", verdict.error().message}});
  return 2;
}

}  // namespace onnxscope

#include "app/cli/dispatch.h"

#include "app/cli/commands/commands.h"
#include "app/cli/reports/failure.h"
#include "app/cli/terminal.h"
#include "core/platform/python.h"

namespace onnxscope {

int dispatchCommand(const Options& options) {
  const std::map<std::string, Verdict (*)(const Options&)> commands{
      {"shapes", shapesCommand},     {"check", checkCommand},     {"run", runCommand},
      {"fix", fixCommand},           {"edit", editCommand},       {"render", renderCommand},
      {"compare", compareCommand},   {"diff", diffCommand},       {"reduce", reduceCommand},
      {"simplify", simplifyCommand}, {"convert", convertCommand}, {"providers", providersCommand},
      {"decode", decodeCommand},     {"cost", costCommand}};
  choosePython(options.python);
  const Result<Verdict> verdict = guarded([&] {
    if (!options.python.empty()) orThrow(userPython());
    const Verdict reached = commands.at(options.command)(options);
    if (!terminal::flush()) refuse("cannot write to standard output");
    return reached;
  });
  if (verdict) return static_cast<int>(*verdict);
  reportFailure(options, verdict.error().message);
  return static_cast<int>(Verdict::NotDone);
}

}  // namespace onnxscope

#include "core/platform/atomic_file.h"
#include "packaging/manual/manual.h"

int main(int argc, char** argv) {
  using namespace onnxscope;
  if (argc != 4) {
    fmt::print(stderr, "Usage: onnxscope-manual MAN_PAGE BASH_COMPLETION ZSH_COMPLETION\n");
    return 2;
  }
  const std::vector<CommandHelp> commands = describeCommands();
  const auto written = writeFile(argv[1], manPage(commands))
                           .and_then([&] { return writeFile(argv[2], bashCompletion(commands)); })
                           .and_then([&] { return writeFile(argv[3], zshCompletion(commands)); });
  if (!written) fmt::print(stderr, "{}\n", written.error().message);
  return written ? 0 : 1;
}

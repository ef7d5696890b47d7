#include "app/cli/reports/failure.h"

#include "app/cli/reports/json.h"
#include "app/cli/terminal.h"

namespace onnxscope {

void reportFailure(const Options& options, std::string_view message) {
  terminal::log(fmt::format("onnxscope: {}", message));
  if (options.json) printJson({{"error", message}});
}

}  // namespace onnxscope

#include "app/cli/reports/json.h"

#include "core/base/guarded.h"
#include "core/platform/atomic_file.h"

namespace onnxscope {

void reportResult(const Options& options, const std::function<Json()>& json, const std::function<void()>& printText) {
  if (!options.report.empty()) orThrow(writeFile(options.report, jsonText(json(), 2) + '\n'));
  if (options.json) {
    printJson(json());
  } else {
    printText();
  }
}

}  // namespace onnxscope

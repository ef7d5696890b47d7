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

Json withWritingOutcome(Json json, const Options& options, const std::string& summary, bool wasWritten) {
  json["summary"] = summary;
  json["output"] = wasWritten ? Json(options.output) : Json();
  return json;
}

}  // namespace onnxscope

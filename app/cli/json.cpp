#include "app/cli/json.h"

#include "app/cli/terminal.h"

namespace onnxscope {

void printJson(const Json& report) { terminal::print(report.dump(2, ' ', true, Json::error_handler_t::replace)); }

}  // namespace onnxscope

#include "app/services/common/python_text.h"

#include "core/base/text.h"

namespace onnxscope {

std::string_view ortLevelName(Optimization level) {
  switch (level) {
    case Optimization::None: return "ORT_DISABLE_ALL";
    case Optimization::Basic: return "ORT_ENABLE_BASIC";
    case Optimization::Extended: return "ORT_ENABLE_EXTENDED";
    default: return "ORT_ENABLE_ALL";
  }
}

std::string pythonList(const std::vector<std::string>& items) {
  std::vector<std::string> quoted;
  for (const std::string& item : items) quoted.push_back(pythonQuoted(item));
  return '[' + joined(quoted) + ']';
}

}  // namespace onnxscope

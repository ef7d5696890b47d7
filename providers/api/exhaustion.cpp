#include "providers/api/exhaustion.h"

namespace onnxscope {

std::string crashText(const ExitStatus& status, const std::string& lastWords) {
  const std::string cause = status.kind == ExitStatus::Kind::Exited   ? fmt::format("ended with status {}", status.code)
                            : status.kind == ExitStatus::Kind::Killed ? std::string(killedPhrase)
                                                                      : fmt::format("crashed ({})", status.signal);
  return fmt::format("The runtime's process {}.{}{}", cause, lastWords.empty() ? "" : lastWordsLead, lastWords);
}

}  // namespace onnxscope

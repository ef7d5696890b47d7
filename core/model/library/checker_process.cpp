#include "core/model/library/checker_process.h"

#include "core/platform/one_shot.h"

namespace onnxscope::checker {

Result<std::string> run(std::string_view who, std::vector<std::string> task, std::string_view model) {
  auto [status, reply] = one_shot::run("onnxscope-checker", std::move(task), model);
  if (status.kind == ExitStatus::Kind::TimedOut) return fail("{} did not finish in {} s", who, mostSeconds);
  if (status.kind != ExitStatus::Kind::Exited || (status.code != 0 && status.code != refusedStatus))
    return fail("{} crashed on this model", who);
  if (status.code == refusedStatus) return fail(Error{reply});
  return std::move(reply);
}

}  // namespace onnxscope::checker

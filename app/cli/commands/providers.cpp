#include "app/cli/commands/commands.h"
#include "app/cli/reports/json.h"
#include "app/cli/terminal.h"
#include "app/services/reports/run_json.h"
#include "core/platform/python.h"
#include "providers/worker/worker.h"

namespace onnxscope {
namespace {

using terminal::Style;
using terminal::styled;

void printRow(std::string_view name, const std::string& text) {
  terminal::print(styled(fmt::format("{:<13} ", name), Style::Bold) + text);
}

void printProvider(const ProviderInfo& info) {
  if (!info.unavailable.empty()) {
    return printRow(info.provider, styled("unavailable: ", Style::Warning) + styled(info.unavailable));
  }
  const RuntimeTraits& traits = info.traits;
  std::string text = fmt::format("{} {}", traits.name, traits.version);
  if (traits.newestOpset > 0) text += fmt::format(", up to opset {}", traits.newestOpset);
  if (traits.newestIrVersion > 0) text += fmt::format(" and IR version {}", traits.newestIrVersion);
  if (info.onlyBuilds) text += ", builds only";
  printRow(info.provider, styled(text));
  printRow("", styled(info.library.empty() ? "built in" : info.library, Style::Muted));
  for (const std::string& device : info.devices)
    printRow("", styled(fmt::format("--provider {}:{}", info.provider, device)));
  for (const auto& [device, reason] : info.missingDevices)
    printRow("", styled("missing: ", Style::Warning) + styled(reason));
}

void printPython() {
  const Result<std::string> python = userPython();
  printRow("Python", python ? styled(*python, Style::Muted) : styled(python.error().message, Style::Warning));
}

}  // namespace

Verdict providersCommand(const Options& options) {
  const std::vector<ProviderInfo> infos = Worker().describeAll(options.provider());
  const auto toJson = [&] {
    Json list = Json::array();
    for (const ProviderInfo& info : infos) list.push_back(providerJson(info));
    return Json{{"providers", list}, {"python", textOrNull(namedPython())}};
  };
  reportResult(options, toJson, [&] {
    for (const ProviderInfo& info : infos) printProvider(info);
    if (!namedPython().empty()) printPython();
  });
  return Verdict::Clean;
}

}  // namespace onnxscope

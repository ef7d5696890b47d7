#include "app/cli/reports/diagnostics.h"

#include <algorithm>
#include <set>

#include "app/cli/terminal.h"
#include "core/base/text.h"
#include "core/diagnose/codes.h"
#include "core/diagnose/runtime_gist.h"
#include "core/diagnose/source_lines.h"
#include "core/diagnose/wording.h"
#include "core/model/model.h"

namespace onnxscope {
namespace {

using terminal::print;
using terminal::Style;
using terminal::styled;

void printDiagnostic(const Model& model, const Diagnostic& found) {
  constexpr std::array styles{Style::Failure, Style::Warning, Style::Accent};
  const std::string place = placeText(model, found);
  print(styled(fmt::format("{}[{}]", severityName(found.severity), found.code),
               styles.at(static_cast<size_t>(found.severity))) +
        styled(fmt::format("{}{}: {}", place.empty() ? "" : " ", place, found.message), Style::Bold));
  for (const SourceLine& source : sourceLines(model, found)) {
    print(styled("  at " + source.place() + (source.code.empty() ? "" : ": "), Style::Muted) + styled(source.code));
  }
  for (const std::string& detail : found.details) print("  " + styled(detail));
  for (const Cause& cause : found.causes) {
    print(styled(fmt::format("  {} {}{}", &cause == &found.causes.front() ? "because" : "and", cause.message,
                             cause.details.empty() ? "" : ":")));
    for (const std::string& detail : cause.details) print("    " + styled(detail));
  }
  for (const Fix& fix : found.fixes) {
    print(styled(fix.isCertain() ? "  fix: " : "  fix (a guess): ", Style::Success) + styled(fix.edit.title));
    for (const std::string& line : assumptionLines(fix)) print("    " + styled(line));
  }
  for (const std::string& advice : found.advice) print(styled("  help: ", Style::Accent) + styled(advice));
  if (!found.runtimeMessage.empty()) {
    print(styled(fmt::format("  {} said: {}", found.runtimeName, runtimeGist(found.runtimeMessage)), Style::Muted));
  }
  print();
}

}  // namespace

void printDiagnostics(const Model& model, const Diagnostics& diagnostics) {
  std::set<std::string> sharedFixes;
  for (Diagnostic found : diagnostics) {
    // One repair may serve several refusals.
    const bool sharesFix = found.code == codes::refusedByTarget && !found.fixes.empty();
    if (sharesFix && !sharedFixes.insert(found.fixes.front().edit.title).second) {
      found.fixes.clear();
      found.advice.emplace_back("the fix above repairs this too");
    }
    printDiagnostic(model, found);
  }
}

std::string tallyText(const Diagnostics& diagnostics) {
  std::vector<std::string> parts;
  for (const Severity severity : {Severity::Error, Severity::Warning, Severity::Note}) {
    const auto count = std::ranges::count(diagnostics, severity, &Diagnostic::severity);
    if (count > 0) parts.push_back(counted(count, severityName(severity)));
  }
  return parts.empty() ? "no problems" : joined(parts);
}

Verdict verdictOn(const Diagnostics& diagnostics, bool strict) {
  const bool warns = std::ranges::count(diagnostics, Severity::Warning, &Diagnostic::severity) > 0;
  return hasError(diagnostics) || (strict && warns) ? Verdict::FoundError : Verdict::Clean;
}

}  // namespace onnxscope

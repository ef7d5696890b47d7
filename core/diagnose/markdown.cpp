#include <algorithm>

#include "core/base/text.h"
#include "core/diagnose/source_lines.h"
#include "core/diagnose/wording.h"

namespace onnxscope {
namespace {

// A bug tracker would also call on people at '@', link to issues at '#', and make a link of an address.
std::string escaped(std::string_view text) {
  std::string result;
  for (const char c : printable(text)) {
    if (c == '@' || c == '#') {
      result += fmt::format("\\{}&#8203;", c);
      continue;
    }
    if ((c == '/' && result.ends_with(':')) || (c == '.' && result.ends_with("www"))) result += "&#8203;";
    if (std::string_view("\\`*_[]<>|~&!$").find(c) != std::string_view::npos) result += '\\';
    result += c;
  }
  return result;
}

// Indented, so that no text can close the block.
std::string codeBlock(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const size_t end = std::min(text.find('\n'), text.size());
    result += fmt::format("    {}\n", printable(text.substr(0, end)));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return result;
}

std::string modelTable(const Model& model) {
  const ModelHeader& header = model.header();
  std::vector<std::string> opsets;
  for (const Opset& opset : header.opsets) {
    opsets.push_back(fmt::format("{} {}", opset.domain.empty() ? "ai.onnx" : opset.domain, opset.version));
  }
  std::string table = "| | |\n| --- | --- |\n";
  const auto row = [&](std::string_view label, std::string_view text) {
    table += fmt::format("| {} | {} |\n", label, escaped(text));
  };
  if (!header.producerName.empty()) row("producer", header.producerName + " " + header.producerVersion);
  row("versions", fmt::format("IR {}, {}", header.irVersion, joined(opsets)));
  row("size", counted(std::ssize(model.allNodes()), "node"));
  constexpr size_t mostInputs = 12;
  const auto inputs = model.feedInputs();
  for (const ValueId id : inputs.first(std::min(inputs.size(), mostInputs))) {
    row("input", fmt::format("{}: {}", model.value(id).name, declaredTypeText(model.value(id).declared)));
  }
  if (inputs.size() > mostInputs) row("input", fmt::format("and {} more", inputs.size() - mostInputs));
  return table;
}

std::string section(const Model& model, const Diagnostic& diagnostic) {
  const std::string place = placeText(model, diagnostic);
  std::string text = fmt::format("### {} `{}`{}\n\n**{}**\n\n", severityName(diagnostic.severity), diagnostic.code,
                                 place.empty() ? "" : " at " + escaped(place), escaped(diagnostic.message));
  // Only the place: the user may not want their code in public.
  for (const SourceLine& source : sourceLines(model, diagnostic))
    text += fmt::format("- at {}\n", escaped(source.place()));
  for (const std::string& detail : diagnostic.details) text += fmt::format("- {}\n", escaped(detail));
  for (const Cause& cause : diagnostic.causes) {
    text += fmt::format("- {} {}\n", &cause == &diagnostic.causes.front() ? "because" : "and", escaped(cause.message));
    for (const std::string& detail : cause.details) text += fmt::format("  - {}\n", escaped(detail));
  }
  for (const Fix& fix : diagnostic.fixes) {
    text += fmt::format("- fix ({}): {}\n", confidenceName(fix), escaped(fix.edit.title));
    for (const std::string& line : assumptionLines(fix)) text += fmt::format("  - {}\n", escaped(line));
  }
  for (const std::string& advice : diagnostic.advice) text += fmt::format("- help: {}\n", escaped(advice));
  if (!diagnostic.runtimeMessage.empty()) {
    text += fmt::format("\n{} said:\n\n{}", escaped(diagnostic.runtimeName), codeBlock(diagnostic.runtimeMessage));
  }
  return text;
}

}  // namespace

std::string markdownReport(const Model& model, const Diagnostics& diagnostics) {
  // The folder is left out: it often holds the user's name.
  const std::string file = model.path().substr(model.path().rfind('/') + 1);
  std::string report =
      fmt::format("## onnxscope report{}\n\n{}", file.empty() ? "" : " on " + escaped(file), modelTable(model));
  if (diagnostics.empty()) report += "\nNo problem was found.\n";
  for (const Diagnostic& diagnostic : diagnostics) report += "\n" + section(model, diagnostic);
  return report;
}

}  // namespace onnxscope

#include <fmt/core.h>

#include <map>
#include <set>

#include "core/base/text.h"
#include "packaging/manual/manual.h"

namespace onnxscope {
namespace {

std::string roff(std::string_view text) {
  std::string escaped = "\\&";
  for (const char c : text) {
    escaped += c == '\\' ? "\\e" : c == '-' ? "\\-" : c == '\n' ? "\n\\&" : std::string(1, c);
  }
  return escaped;
}

std::string entry(const OptionHelp& option) {
  return fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n", roff(joined(option.names)), roff(option.value),
                     roff(option.text));
}

std::string synopsis(const CommandHelp& command) {
  std::string text = "\\fBonnxscope" + (command.name.empty() ? "" : " " + command.name) + "\\fR";
  for (const std::string& model : command.models)
    text += command.name.empty() ? " [\\fI" + model + "\\fR]" : " \\fI" + model + "\\fR";
  for (const OptionHelp& option : command.options) {
    if (option.required) text += fmt::format(" \\fB{}\\fR \\fI{}\\fR", roff(option.names.front()), roff(option.value));
  }
  return text + " [\\fIOPTIONS\\fR]\n.br\n";
}

// Several commands share the options of such a group, so they are listed once.
bool isShared(const OptionHelp& option) { return option.group == "Inputs" || option.group == "Provider"; }

std::string section(const CommandHelp& command) {
  std::string text = fmt::format(".SS {}\n", command.name.empty() ? "The window" : command.name);
  if (!command.name.empty()) text += roff(command.text) + ".\n";
  std::set<std::string> groups;
  for (const OptionHelp& option : command.options) {
    if (isShared(option)) {
      groups.insert("\\fB" + option.group + "\\fR");
    } else if (command.name.empty() || option.names.front() != "-h") {
      text += entry(option);
    }
  }
  if (!groups.empty()) text += fmt::format(".PP\nAlso the options under {}.\n", listed({groups.begin(), groups.end()}));
  return text + fmt::format(".PP\n.EX\n{}\n.EE\n", roff(command.footer.substr(0, command.footer.find("\n\n"))));
}

}  // namespace

std::string manPage(const std::vector<CommandHelp>& commands) {
  std::string page = R"(.TH ONNXSCOPE 1 "" "onnxscope )" ONNXSCOPE_VERSION R"(" "User Commands"
.SH NAME
onnxscope \- the debugger for ONNX models
.SH SYNOPSIS
)";
  for (const CommandHelp& command : commands) page += synopsis(command);
  page += R"(.SH DESCRIPTION
Shows a model's graph with symbolic shapes, runs or steps it, marks the node that fails, explains the cause and exports
a repaired model. With no command it opens the window; the commands need no display.
.SH COMMANDS
)";
  for (const CommandHelp& command : commands) page += section(command);
  std::map<std::string, std::string> shared;
  for (const OptionHelp& option : commands.front().options) {
    if (isShared(option)) shared[option.group] += entry(option);
  }
  page += ".SH SHARED OPTIONS\n";
  for (const auto& [group, entries] : shared) page += fmt::format(".SS {}\n{}", group, entries);
  return page + R"(.SH EXIT STATUS
.TP
0
No error was found.
.TP
1
The model or its feeds have an error, a repair did not remove it, or two runs disagree.
.TP
2
The job could not be done: bad arguments, an unreadable file, a limit or a missing provider.
.SH SEE ALSO
The manual, in \fIshare/doc/onnxscope/manual\fR under the prefix that onnxscope is installed in.
)";
}

}  // namespace onnxscope

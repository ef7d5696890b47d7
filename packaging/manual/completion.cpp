#include <fmt/core.h>

#include "core/base/text.h"
#include "packaging/manual/manual.h"

namespace onnxscope {
namespace {

bool takesPath(const OptionHelp& option) {
  const auto has = [&](std::string_view part) { return option.value.find(part) != std::string::npos; };
  return has("FILE") || has("PATH") || has(".");
}

// Separated by spaces; empty when any text will do.
std::string choicesOf(const OptionHelp& option) {
  if (option.names.back() == "--provider") return "onnxruntime openvino eigen";
  if (option.names.back() == "--optimize") return "none basic extended all";
  if (!option.value.starts_with('{')) return {};
  std::string choices = option.value.substr(1, option.value.size() - 2);
  for (char& c : choices) c = c == ',' ? ' ' : c;
  return choices;
}

std::string bashCase(const CommandHelp& command) {
  std::vector<std::string> names;
  std::string values;
  for (const OptionHelp& option : command.options) {
    names.insert(names.end(), option.names.begin(), option.names.end());
    if (option.value.empty()) continue;
    const std::string reply = takesPath(option) ? "compopt -o default" : "words=" + shellQuoted(choicesOf(option));
    values += fmt::format("        {}) {} ;;\n", joined(option.names, "|"), reply);
  }
  return fmt::format("    {})\n      case $previous in\n{}        *) options={} ;;\n      esac ;;\n",
                     command.name.empty() ? "*" : command.name, values, shellQuoted(joined(names, " ")));
}

std::string zshEscaped(std::string_view text) {
  std::string escaped;
  for (const char c : text) escaped += std::string(c == '[' || c == ']' || c == ':' ? "\\" : "") + c;
  return escaped;
}

std::string zshArguments(const CommandHelp& command) {
  std::string text = "_arguments";
  for (const OptionHelp& option : command.options) {
    const std::string choices = choicesOf(option);
    const std::string action = takesPath(option) ? "_files" : choices.empty() ? " " : "(" + choices + ")";
    const std::string value = option.value.empty() ? "" : fmt::format(":{}:{}", zshEscaped(option.value), action);
    for (const std::string& name : option.names) {
      text += " \\\n      " + shellQuoted(fmt::format("*{}[{}]{}", name, zshEscaped(option.text), value));
    }
  }
  for (size_t i = 1; i <= command.models.size(); ++i) {
    const std::string position = command.models[i - 1].ends_with("...") ? "*" : std::to_string(i);
    text += fmt::format(" \\\n      '{}:model:_files -g \"*.onnx(-.)\"'", position);
  }
  return text;
}

}  // namespace

std::string bashCompletion(const std::vector<CommandHelp>& commands) {
  std::vector<std::string> names;
  std::string cases;
  for (const CommandHelp& command : commands) {
    if (command.name.empty()) continue;
    names.push_back(command.name);
    cases += bashCase(command);
  }
  return fmt::format(R"script(_onnxscope() {{
  local current=$2 previous=$3 words='' options=''
  COMPREPLY=()
  # Bash splits --feed INPUT=FILE at the equals sign.
  [[ $previous == = || ${{COMP_WORDS[COMP_CWORD]}} == = ]] && compopt -o default && return
  case ${{COMP_WORDS[1]}} in
{}{}  esac
  if [[ -n $options && $current == -* ]]; then
    words=$options
  elif [[ -n $options ]]; then
    ((COMP_CWORD == 1)) && words='{}'
    compopt -o filenames -o plusdirs
    mapfile -t COMPREPLY < <(compgen -f -X '!*.[oO][nN][nN][xX]' -- "$current")
  fi
  mapfile -t -O "${{#COMPREPLY[@]}}" COMPREPLY < <(compgen -W "$words" -- "$current")
}}
complete -F _onnxscope onnxscope
)script",
                     cases, bashCase(commands.front()), joined(names, " "));
}

std::string zshCompletion(const std::vector<CommandHelp>& commands) {
  std::string described;
  std::string cases;
  for (const CommandHelp& command : commands) {
    if (command.name.empty()) continue;
    described += "  " + shellQuoted(command.name + ":" + command.text) + "\n";
    cases += fmt::format("  {})\n    shift words\n    ((CURRENT--))\n    {} ;;\n", command.name, zshArguments(command));
  }
  return fmt::format(R"script(#compdef onnxscope
local -a subcommands=(
{})
local subcommand=$words[2]
((CURRENT == 2)) && subcommand= && _describe command subcommands
case $subcommand in
{}  *)
    {} ;;
esac
)script",
                     described, cases, zshArguments(commands.front()));
}

}  // namespace onnxscope

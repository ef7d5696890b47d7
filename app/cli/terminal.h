#pragma once

#include <string>
#include <string_view>

#include "core/base/progress.h"

// Terminals get colour and progress, and pipes get neither.
namespace onnxscope::terminal {

enum class Style { Plain, Bold, Muted, Failure, Warning, Success, Accent };

// Makes the text printable, and colours it if standard output is a terminal.
std::string styled(std::string_view text, Style style = Style::Plain);
// Writes a line to standard output as it is: text from a model goes through styled() first.
void print(std::string_view line = {});
// False if something that was printed could not be written, as on a full disk.
bool flush();
// Writes a printable line to standard error.
void log(std::string_view line);
// Draws on standard error if that is a terminal.
Progress progress();

}  // namespace onnxscope::terminal

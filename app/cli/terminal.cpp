#include "app/cli/terminal.h"

#include <fmt/core.h>

#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "core/base/text.h"
#include "core/platform/environment.h"

namespace onnxscope::terminal {
namespace {

using Clock = std::chrono::steady_clock;

bool progressIsShown = false;

void eraseProgress() {
  if (std::exchange(progressIsShown, false)) std::fputs("\r\x1b[K", stderr);
}

void writeLine(std::string_view line, std::FILE* stream) {
  eraseProgress();
  if (!line.empty()) std::fwrite(line.data(), 1, line.size(), stream);
  std::fputc('\n', stream);
}

}  // namespace

std::string styled(std::string_view text, Style style) {
  static const bool colours = isTerminal(StandardStream::Output) && std::getenv("NO_COLOR") == nullptr;
  if (!colours || style == Style::Plain) return printable(text);
  constexpr std::array codes{"0", "1", "2", "1;31", "1;33", "32", "36"};
  return fmt::format("\x1b[{}m{}\x1b[0m", codes.at(static_cast<size_t>(style)), printable(text));
}

void print(std::string_view line) { writeLine(line, stdout); }

bool flush() { return std::fflush(stdout) == 0 && std::ferror(stdout) == 0; }

void log(std::string_view line) { writeLine(printable(line), stderr); }

Progress progress() {
  if (!isTerminal(StandardStream::Error)) return {};
  // Quick work shows nothing.
  return {.listener = [](std::string_view stage, double fraction) {
    static auto next = Clock::now() + std::chrono::milliseconds(300);
    if (Clock::now() < next) return;
    next = Clock::now() + std::chrono::milliseconds(100);
    const std::string percent = fraction < 0 ? "" : fmt::format(" {:.0f}%", fraction * 100);
    fmt::print(stderr, "\r\x1b[K{:.70}…{}", printable(stage), percent);
    progressIsShown = true;
  }};
}

}  // namespace onnxscope::terminal

#include <QApplication>

#include <clocale>

#include "app/cli/arguments.h"
#include "app/cli/dispatch.h"
#include "app/cli/terminal.h"
#include "app/launch.h"
#include "app/style/offscreen.h"
#include "core/platform/environment.h"

namespace {

// The wheel and the tarball bring a Qt of their own, which must not load the plug-ins of another: the system's, or the
// one that OpenCV's package names in the environment when it is imported.
void useBundledQt() {
  const std::filesystem::path folder = onnxscope::programFolder() / "../lib/onnxscope/qt";
  if (!std::filesystem::exists(folder)) return;
  qunsetenv("QT_PLUGIN_PATH");
  qunsetenv("QT_QPA_PLATFORM_PLUGIN_PATH");
  QCoreApplication::setLibraryPaths({QString::fromStdString(folder.string())});
  qputenv("FONTCONFIG_FILE", (folder / "../fonts/fonts.conf").c_str());
}

}  // namespace

int main(int argc, char** argv) {
  using namespace onnxscope;
  const auto options = parseArguments(argc, argv);
  if (!options) return options.error();
  const bool opensWindow = options->command.empty();
  const bool draws = options->command == "render" || (options->command == "run" && options->output.ends_with(".png"));
  if (!opensWindow && !draws) return dispatchCommand(*options);

  const bool hasDisplay = !qEnvironmentVariableIsEmpty("DISPLAY") || !qEnvironmentVariableIsEmpty("WAYLAND_DISPLAY") ||
                          !qEnvironmentVariableIsEmpty("QT_QPA_PLATFORM");
  if (!opensWindow || !options->screenshot.empty()) {
    drawOffscreen();
  } else if (!hasDisplay) {
    terminal::log("onnxscope: there is no display. The subcommands and --screenshot need none: see onnxscope --help");
    return 2;
  }
  useBundledQt();
  // The arguments are ours, so Qt sees none.
  int programNameOnly = 1;
  const QApplication application(programNameOnly, argv);
  QApplication::setOrganizationName("onnxscope");
  QApplication::setApplicationName("onnxscope");
  QApplication::setApplicationVersion(ONNXSCOPE_VERSION);
  QApplication::setDesktopFileName("onnxscope");
  // Qt adopts the user's locale, and with it a decimal comma that the C library would write into files.
  std::setlocale(LC_NUMERIC, "C");
  return opensWindow ? launchWindow(*options) : dispatchCommand(*options);
}

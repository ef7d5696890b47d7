#include <QApplication>

#include <clocale>

#include "app/cli/arguments.h"
#include "app/cli/dispatch.h"

int main(int argc, char** argv) {
  using namespace onnxscope;
  const auto options = parseArguments(argc, argv);
  if (!options) return options.error();
  if (options->command != "render") return dispatchCommand(*options);
  qputenv("QT_QPA_PLATFORM", "offscreen");
  const QApplication application(argc, argv);
  std::setlocale(LC_NUMERIC, "C");
  return dispatchCommand(*options);
}

#include <QApplication>
#include <QTemporaryDir>

#include "app/style/offscreen.h"
#include "app/style/theme.h"
#include "tests/support/test.h"

int main(int argc, char** argv) {
  // Tests never touch the settings of whoever runs them.
  const QTemporaryDir home;
  for (const char* variable : {"XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_RUNTIME_DIR"}) {
    qputenv(variable, home.path().toUtf8());
  }
  onnxscope::drawOffscreen();
  const QApplication application(argc, argv);
  QApplication::setApplicationName("onnxscope");
  QApplication::setOrganizationName("onnxscope");
  onnxscope::applyTheme(onnxscope::ThemeChoice::Light);
  return runTests(argc, argv);
}

// bench_window MODEL [STEP ARGUMENT]...: opens the model in the real window, and takes each step as a user would.

#include <QApplication>

#include "app/style/offscreen.h"
#include "app/style/theme.h"
#include "tests/app/window/window_fixture.h"

namespace onnxscope {
namespace {

void take(WindowFixture& user, const QString& step, const QString& argument) {
  if (step == "drop") return user.drop({argument});
  if (step == "trigger") return user.trigger(argument);
  if (step == "click") return user.click(argument);
  if (step == "choose") return user.chooseFile(argument);
  throw std::runtime_error("a step is drop FILE, trigger ACTION_ID, click BUTTON or choose FILE");
}

int takeSteps(const QStringList& arguments) {
  WindowFixture user;
  int status = 0;
  QObject::connect(&user.document, &Document::failed, &user.window, [&status](const QString& message) {
    fmt::print(stderr, "{}\n", message.toStdString());
    status = 2;
  });
  user.open(arguments.value(1));
  for (qsizetype index = 2; index < arguments.size(); index += 2)
    take(user, arguments[index], arguments.value(index + 1));
  return status;
}

}  // namespace
}  // namespace onnxscope

int main(int argc, char** argv) {
  onnxscope::drawOffscreen();
  const QApplication application(argc, argv);
  onnxscope::applyTheme(onnxscope::ThemeChoice::Light);
  try {
    return onnxscope::takeSteps(QApplication::arguments());
  } catch (const std::exception& problem) {
    fmt::print(stderr, "{}\n", problem.what());
    return 2;
  }
}

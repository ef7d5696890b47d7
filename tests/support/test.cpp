#include "tests/support/test.h"

#include <memory>
#include <vector>

namespace {

std::vector<std::function<QObject*()>>& registry() {
  static std::vector<std::function<QObject*()>> makers;
  return makers;
}

}  // namespace

bool registerTest(std::function<QObject*()> make) {
  registry().push_back(std::move(make));
  return true;
}

int runTests(int argc, char** argv) {
  QStringList arguments(argv, argv + argc);
  const QString wanted = argc > 1 && argv[1][0] != '-' ? arguments.takeAt(1) : QString();
  int ran = 0;
  int failed = 0;
  for (const auto& make : registry()) {
    const std::unique_ptr<QObject> test(make());
    const QString name = QString(test->metaObject()->className()).section("::", -1);
    if (!wanted.isEmpty() && wanted != name) continue;
    ++ran;
    try {
      failed += QTest::qExec(test.get(), arguments);
    } catch (const std::exception& error) {
      // Left uncaught it would abort, and Qt Test's handler for that can loop for ever.
      std::fprintf(stderr, "The exception was: %s\n", error.what());
      std::_Exit(1);
    }
  }
  return ran == 0 || failed > 0 ? 1 : 0;
}

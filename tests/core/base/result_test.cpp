#include <memory>
#include <stdexcept>

#include "core/base/guarded.h"
#include "core/base/progress.h"
#include "tests/support/test.h"

namespace onnxscope {

class ResultTest : public QObject {
  Q_OBJECT

 private slots:
  void guardedWorkGivesItsValue() {
    QCOMPARE(*orThrow(guarded([] { return std::make_unique<int>(7); })), 7);
    VERIFY_OK(guarded([] {}));
  }

  void whatIsThrownBecomesAnError() {
    VERIFY_FAILS(guarded([] { refuse("{} has no axis {}", "{x}", 3); }), "{x} has no axis 3");
    VERIFY_FAILS(guarded([] { throw std::runtime_error("{a library's words}"); }), "{a library's words}");
    VERIFY_FAILS(guarded([] { throw std::bad_alloc(); }), "there is not enough memory");
  }

  void aCancelStaysACancel() {
    QVERIFY(guarded([] { orThrow(Result<>(cancelled())); }).error().cancelled);
    QVERIFY(!guarded([] { orThrow(Result<>(fail("no"))); }).error().cancelled);
  }

  void progressNeedsNoListener() {
    Progress().report("Loading");
    QVERIFY(!Progress().cancelled());
    std::string heard;
    const Progress progress{[] { return true; }, [&](std::string_view stage,
                                                     double share) { heard += fmt::format("{} {};", stage, share); }};
    progress.report("Loading");
    progress.report("Saving", 0.5);
    QCOMPARE(heard, "Loading -1;Saving 0.5;");
    QVERIFY(progress.cancelled());
  }
};

REGISTER_TEST(ResultTest)

}  // namespace onnxscope

#include "result_test.moc"

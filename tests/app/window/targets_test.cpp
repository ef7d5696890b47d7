#include "tests/support/targets.h"

#include <QLineEdit>

#include "app/panels/callout.h"
#include "core/model/load.h"
#include "core/model/model.h"
#include "tests/app/window/window_fixture.h"
#include "tests/support/test.h"

namespace onnxscope {

class TargetsTest : public QObject {
  Q_OBJECT

  static constexpr std::string_view modelText = R"(g (float[n, 4] x) => (float[n, 4] y) {
    [first] a = Gelu(x)
    [between] b = Neg(a)
    [second] y = Gelu(b)
  })";

 private slots:
  void takesARefusedModelToItsExportedRepair() {
    const PythonChoice python;
    const ProviderConfig target = simulator({{"lacks", "Gelu"}});
    WindowFixture fixture;
    fixture.openText(modelText);
    fixture.document.setProviderConfig(target);
    fixture.press(Qt::Key_F5);
    const QString said = WindowFixture::textOf(fixture.find<Callout>());
    QVERIFY2(said.contains("Simulator refuses 2 Gelu nodes") && said.contains("no such operator"), qPrintable(said));

    fixture.click("Apply the Fix");
    fixture.press(Qt::Key_S, Qt::ControlModifier);
    fixture.find<QLineEdit>("Save as")->setText(fixture.path("repaired.onnx"));
    fixture.click("Export");

    const auto repaired = loadModel(fixture.path("repaired.onnx").toStdString());
    VERIFY_OK(repaired);
    const auto run = Worker().run(*repaired, {{"x", Tensor::of<float>({1, 4}, {-1, 0, 1, 2})}}, target);
    VERIFY_OK(run);
    QVERIFY(!run->failure);
    QVERIFY(std::abs(run->outputs.at("y").tensor.number(2) + 0.16832) < 1e-4);
  }

  void offersToSplitWhereNothingHelps() {
    const PythonChoice python;
    WindowFixture fixture;
    fixture.openText(modelText);
    fixture.document.setProviderConfig(simulator({{"lacks", "Neg"}}));
    fixture.press(Qt::Key_F5);
    fixture.click("Keep the first half");
    QCOMPARE(fixture.document.model()->allNodes().size(), size_t{1});
    fixture.press(Qt::Key_F5);
    QVERIFY(!fixture.document.lastRun()->result.failure);
  }
};

REGISTER_TEST(TargetsTest)

}  // namespace onnxscope

#include "targets_test.moc"

#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QSpinBox>
#include <QStandardItemModel>
#include <QTableView>
#include <QToolBar>
#include <QTreeWidget>
#include <QtTest/qtest_widgets.h>

#include <csignal>

#include "app/canvas/graph_view.h"
#include "app/document/job_list.h"
#include "app/document/provider_list.h"
#include "tests/app/window/window_fixture.h"
#include "tests/support/models.h"
#include "tests/support/paths.h"
#include "tests/support/targets.h"
#include "tests/support/test.h"

using namespace onnxscope;

class SteppingTest : public QObject {
  Q_OBJECT

  std::optional<WindowFixture> app_;

  void open(std::string_view text, NamedData feeds = {{"x", Tensor::of<float>({2}, {1, 2})}}) {
    app_->openText(text);
    app_->document.setFeedPlan({.given = std::move(feeds)});
    app_->settle();
  }

  void openChain() {
    open(R"(g (float[n] x) => (float[n] y) {
      ["/block/double"] a = Add(x, x)
      [shape] s = Shape(a)
      ["/block/same"] r = Reshape(a, s)
      ["/block/negate"] b = Neg(r)
      [root] c = Sqrt(b)
      [last] y = Abs(c)
    })");
  }

  void openLoop(int64_t trips) {
    open(R"(g (float[2] x, int64 n) => (float[2] y) {
      [loop] last = Loop(n, , x) <body = b (int64 i, bool go, float[2] v) => (bool go, float[2] w) {
        [swap] u = Neg(v)
        [grow] w = Sub(x, u)
      }>
      [after] y = Neg(last)
    })",
         {{"x", Tensor::of<float>({2}, {1, 2})}, {"n", Tensor::of<int64_t>({}, {trips})}});
  }

  const Model& model() const { return *app_->document.model(); }
  const Marks& marks() { return app_->window.graphView().marks(); }
  std::string current() { return marks().current ? model().node(marks().current).name : ""; }
  QString status() const { return app_->find<QLabel>("Step status")->text(); }
  QString origin() const { return app_->find<QLabel>("Origin of the values")->text(); }

  void select(std::string_view node) {
    app_->document.select({nodeNamed(model(), node)});
    app_->settle();
  }

  // The first element in the viewer's table.
  double shown() const {
    const auto* table = app_->find<QWidget>("Values of the selection")->findChild<QTableView*>();
    return table != nullptr && table->isVisible() ? table->model()->index(0, 0).data().toDouble() : -999;
  }

  void clickRow(int row) {
    auto* list = app_->find<QTreeWidget>("Inputs and outputs");
    QTest::mouseClick(list->viewport(), Qt::LeftButton, {}, list->visualItemRect(list->topLevelItem(row)).center());
    app_->settle();
  }

  void choose(const QString& boxName, const QString& text) {
    auto* box = app_->find<QComboBox>(boxName);
    while (!box->currentText().endsWith(text) && box->currentIndex() + 1 < box->count())
      QTest::keyClick(box, Qt::Key_Down);
    app_->settle();
  }

  // Starts what will not end, and waits until the worker is at it.
  void startEndlessly(const QString& action) {
    int reports = 0;
    const auto counter = connect(&app_->document.jobs(), &JobList::progressed, this, [&] { ++reports; });
    app_->action(action)->trigger();
    app_->waitUntil([&] { return reports > 8; });
    disconnect(counter);
  }

 private slots:
  void init() { app_.emplace(); }
  void cleanup() { app_.reset(); }

  void anyIterationOfALoopCanBePicked() {
    openLoop(4);
    select("grow");
    app_->trigger("run.show-values");
    QCOMPARE(shown(), 5);
    auto* picker = app_->find<QSpinBox>("Iteration");
    for (const int iteration : {1, 2, 0}) {
      picker->setValue(iteration);
      app_->settle();
      QCOMPARE(shown(), iteration + 2);
    }
    clickRow(1);
    QCOMPARE(shown(), -1);
    picker->setValue(4);
    app_->settle();
    QVERIFY(WindowFixture::textOf(app_->find<QWidget>("Values of the selection")).contains("loop makes 4 iterations"));
    select("after");
    QVERIFY(!app_->find<QSpinBox>("Iteration"));
  }

  void aNodeThatOverflowedGetsNoTick() {
    open(
        R"(g (float[2] x) => (float[2] y) <float big = {100}> { [scale] a = Mul(x, big)  [exp] b = Exp(a)  [neg] y = Neg(b) })");
    app_->trigger("run.continue");
    QCOMPARE(marks().warned, std::set{nodeNamed(model(), "exp")});
    QCOMPARE(marks().done, (std::set{nodeNamed(model(), "scale"), nodeNamed(model(), "neg")}));
    QVERIFY2(status().contains("exp made NaN or Inf"), qPrintable(status()));
  }

  void stepsAndGoesBack() {
    openChain();
    app_->press(Qt::Key_F10);
    QCOMPARE(current(), "/block/double");
    QCOMPARE(shown(), 1);
    app_->press(Qt::Key_F10);
    QCOMPARE(current(), "/block/same");  // Past the folded Shape.
    QCOMPARE(marks().done.size(), 2);
    QCOMPARE(marks().observedShapes.at(valueNamed(model(), "a")), "2");
    QCOMPARE(shown(), 2);
    QVERIFY2(status().contains("Paused before /block/same (Reshape)"), qPrintable(status()));

    app_->click("Step Back");
    QCOMPARE(current(), "/block/double");
    QVERIFY(marks().done.empty());
    app_->press(Qt::Key_F12);
    QCOMPARE(current(), "root");
    app_->trigger("run.restart");
    QCOMPARE(current(), "/block/double");
    app_->press(Qt::Key_F5);
    QVERIFY(status().startsWith("Finished"));
    app_->press(Qt::Key_F5, Qt::ShiftModifier);
    QVERIFY(marks().done.empty() && marks().observedShapes.empty());
  }

  void showsTheDataRatherThanAFoldedConstant() {
    open(R"(g (float[2] x) => (float[1, 2] y) {
      [negate] a = Neg(x)  axes = Constant<value_ints = [0]>()  [widen] y = Unsqueeze(a, axes) })");
    app_->press(Qt::Key_F10);
    app_->press(Qt::Key_F10);
    QCOMPARE(current(), "widen");
    QCOMPARE(shown(), -1);
  }

  void pausesAtBreakpoints() {
    openChain();
    select("/block/negate");
    app_->press(Qt::Key_F9);
    QCOMPARE(marks().breakpoints.size(), 1);
    app_->trigger("run.break-on-non-finite");
    app_->press(Qt::Key_F5);
    QCOMPARE(current(), "/block/negate");
    app_->press(Qt::Key_F5);
    QVERIFY2(status().contains("root (Sqrt) made NaN or Inf"), qPrintable(status()));
    QVERIFY(std::isnan(shown()));

    select("/block/same");
    app_->press(Qt::Key_F10, Qt::ControlModifier);
    QCOMPARE(current(), "/block/same");
    app_->press(Qt::Key_F5, Qt::ControlModifier);
    QVERIFY(app_->document.lastRun() && !marks().current);
  }

  // Inference has no rule for this operator, and so believes the file.
  void pausesOnAnUnexpectedShape() {
    open(R"(<ir_version: 10, opset_import: ["": 20, "test": 1]>
      g (float[2] x) => (float[n] y) <float[5] t> { [custom] t = test.Twice(x) [last] y = Neg(t) })");
    app_->document.setProviderConfig(
        {.customOpLibrary = QCoreApplication::applicationDirPath().toStdString() + "/libcustom_operators.so"});
    app_->trigger("run.break-on-shape");
    app_->press(Qt::Key_F5);
    QVERIFY2(status().contains("t is [2], but was inferred as [5]"), qPrintable(status()));
  }

  void showsTheIteration() {
    openLoop(3);
    app_->press(Qt::Key_F11);
    app_->press(Qt::Key_F11);
    QCOMPARE(current(), "swap");
    QVERIFY2(status().contains("iteration 0 of loop"), qPrintable(status()));
    app_->click("Step");
    app_->click("Step");
    QVERIFY(status().contains("iteration 1 of loop"));
    QCOMPARE(shown(), 2);
    app_->press(Qt::Key_F11, Qt::ShiftModifier);
    QCOMPARE(current(), "after");
    QCOMPARE(shown(), 4);
  }

  void saysWhichIterationAValueIsFrom() {
    openLoop(3);
    for (int step = 0; step < 5; ++step) app_->press(Qt::Key_F11);
    QVERIFY2(status().contains("before grow") && status().contains("iteration 1 of"), qPrintable(status()));
    QCOMPARE(origin(), "From iteration 1");
    clickRow(2);
    QCOMPARE(origin(), "From iteration 0");
  }

  void blamesTheIterationThatHasJustEnded() {
    open(R"(g (float[2] x) => (float[2] y) <int64 n = {5}> {
      [loop] y = Loop(n, , x) <body = b (int64 i, bool go, float[2] v) => (bool go, float[2] w) {
        [log] w = Log(v)
      }>
    })",
         {{"x", Tensor::of<float>({2}, {0.5, 9})}});
    app_->trigger("run.break-on-non-finite");
    app_->press(Qt::Key_F5);
    QVERIFY2(status().contains("made NaN") && status().contains("iteration 1 of loop"), qPrintable(status()));
    QCOMPARE(origin(), "From iteration 1");
    QVERIFY(std::isnan(shown()));
    clickRow(0);
    QCOMPARE(origin(), "From iteration 2");
  }

  void continueComesToTheToolbarWithoutMovingTheSteps() {
    openChain();
    const QToolBar& bar = *app_->window.toolBar();
    const QPoint step = bar.widgetForAction(app_->action("run.step"))->pos();
    QVERIFY(!bar.actions().contains(app_->action("run.continue")));
    app_->click("Step");
    QCOMPARE(bar.widgetForAction(app_->action("run.step"))->pos(), step);
    app_->click("Continue");
    QVERIFY(status().startsWith("Finished"));
    app_->click("Stop");
    QVERIFY(!bar.actions().contains(app_->action("run.continue")));
  }

  void showsAnyValueWithoutMovingTheSession() {
    openChain();
    select("/block/negate");
    app_->trigger("run.show-values");
    QCOMPARE(shown(), -2);
    clickRow(0);
    QCOMPARE(shown(), 2);
    QVERIFY(!marks().current);

    app_->press(Qt::Key_F10);
    select("/block/negate");
    QCOMPARE(shown(), -2);
    QVERIFY(origin().contains("ahead"));
    QCOMPARE(current(), "/block/double");

    app_->document.setFeedPlan({.given = {{"x", Tensor::of<float>({1}, {5})}}});
    app_->settle();
    QVERIFY(!marks().current);
    QCOMPARE(shown(), -10);
  }

  void showsTheInputsOfAFailingNode() {
    open("g (float[n] x, float[m] z) => (float[k] y) { [double] a = Add(x, x) [sum] y = Add(a, z) }",
         {{"x", Tensor::of<float>({2}, {4, 5})}, {"z", Tensor::of<float>({3}, {7, 8, 9})}});
    app_->press(Qt::Key_F5);
    app_->click("Input values");
    QCOMPARE(shown(), 8);
    clickRow(1);
    QCOMPARE(shown(), 7);
    clickRow(2);
    QVERIFY(WindowFixture::textOf(app_->find<QWidget>("Values of the selection")).contains("because sum fails"));

    app_->trigger("run.continue");
    QVERIFY(status().contains("sum (Add) failed"));
    QVERIFY(marks().failed.contains(nodeNamed(model(), "sum")));
    QVERIFY(!app_->action("run.step")->isEnabled());
  }

  void stopsAnEndlessLoop_data() {
    QTest::addColumn<QString>("action");
    QTest::newRow("running") << "run.whole";
    QTest::newRow("stepping") << "run.continue";
  }

  void stopsAnEndlessLoop() {
    QFETCH(QString, action);
    openLoop(int64_t{1} << 60);
    startEndlessly(action);
    app_->click("Stop");
    app_->waitUntil([&] { return app_->document.worker()->processId() == 0; });
    QVERIFY(!app_->action("run.stop")->isEnabled());
    app_->press(Qt::Key_F10);
    QCOMPARE(current(), "loop");
  }

  void survivesAKilledWorker() {
    openLoop(int64_t{1} << 60);
    startEndlessly("run.whole");
    kill(app_->document.worker()->processId(), SIGKILL);
    app_->settle();
    QCOMPARE(app_->find<QTreeWidget>("Problems")->topLevelItem(0)->text(0), "ONNX Runtime was killed");
    FeedPlan plan = app_->document.feedPlan();
    plan.given["n"] = Tensor::of<int64_t>({}, {1});
    app_->document.setFeedPlan(plan);
    app_->press(Qt::Key_F5);
    QCOMPARE(app_->document.lastRun()->result.outputs.at("y"), Datum(Tensor::of<float>({2}, {-2, -4})));
  }

  void choosesAProvider() {
    openChain();
    choose("Optimisation", "basic");
    QCOMPARE(app_->document.providerConfig().optimization, Optimization::Basic);
    choose("Provider", "Eigen");
    QVERIFY(!app_->find<QComboBox>("Optimisation")->isEnabled());
    app_->press(Qt::Key_F5);
    QCOMPARE(app_->document.lastRun()->config.provider, "eigen");
    QTest::keyClick(app_->find<QComboBox>("Provider"), Qt::Key_Home);
    QCOMPARE(app_->document.providerConfig().optimization, Optimization::Basic);
  }

  void runsOnAScriptOfTheUsers() {
    const PythonChoice python;
    openChain();
    app_->action("run.provider-script")->trigger();
    app_->chooseFile(QString::fromStdString(simulator().device));
    app_->settle();
    app_->press(Qt::Key_F5);
    QVERIFY(app_->document.lastRun()->config == simulator());
    QVERIFY(!app_->document.lastRun()->result.failure);
  }

  void listsTheProvidersWhenTheUserReachesForThem() {
    openChain();
    const auto isListed = [&] { return !app_->document.providerList().entries().front().traits.version.empty(); };
    QVERIFY(!isListed());
    QTest::keyClick(app_->find<QComboBox>("Provider"), Qt::Key_Home);
    app_->waitUntil(isListed);
  }

  void greysAMissingRuntime() {
    openChain();
    app_->document.setProviderConfig({.provider = "openvino", .runtimeLibrary = "/no/such/libopenvino_c.so"});
    auto* items = static_cast<QStandardItemModel*>(app_->find<QComboBox>("Provider")->model());
    app_->waitUntil([&] { return !items->item(1)->isEnabled(); });
    QVERIFY(items->item(1)->toolTip().contains("/no/such/libopenvino_c.so"));
  }

  void triesSettingsBeforeApplyingThem() {
    openChain();
    app_->click("Provider Settings");
    app_->find<QPlainTextEdit>("Options")->setPlainText("execution_mode = parallel\n");
    app_->find<QLineEdit>("Runtime library")->setText("/no/such/library.so");
    app_->click("Apply");
    QVERIFY(app_->find<QLabel>("Problem")->text().contains("/no/such/library.so"));
    QVERIFY(app_->document.providerConfig() == ProviderConfig());

    app_->find<QLineEdit>("Runtime library")->setText(QString::fromStdString(olderOnnxRuntimePath()));
    app_->click("Apply");
    QCOMPARE(app_->document.providerConfig().options.at("execution_mode"), "parallel");
    QCOMPARE(app_->document.analysis()->runtime.version, "1.20.1");
  }

  void showsWhichExecutionProviderGotEachNode() {
    openChain();
    app_->document.setProviderConfig({.device = "CPU"});
    app_->press(Qt::Key_F5);
    QCOMPARE(marks().badges.at(nodeNamed(model(), "root")), "CPU");
    app_->document.setProviderConfig({});
    QVERIFY(marks().badges.empty());
  }
};

REGISTER_TEST(SteppingTest)

#include "stepping_test.moc"

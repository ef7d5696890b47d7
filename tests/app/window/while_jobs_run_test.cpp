#include <QAbstractButton>
#include <QApplication>
#include <QDialog>
#include <QLineEdit>
#include <QMenu>
#include <QMessageBox>
#include <QStatusBar>
#include <QTabWidget>
#include <QThread>
#include <QTreeView>
#include <QtTest/qtest_widgets.h>

#include <random>

#include "app/canvas/canvas.h"
#include "app/canvas/graph_view.h"
#include "app/panels/inputs/feed_actions.h"
#include "app/style/text.h"
#include "app/window/opener.h"
#include "core/model/editor.h"
#include "core/model/save.h"
#include "tests/app/window/window_fixture.h"
#include "tests/support/models.h"
#include "tests/support/paths.h"
#include "tests/support/test.h"

namespace onnxscope {
namespace {

constexpr auto threeInARow =
    "g (float[n] x) => (float[n] y) { [first] a = Relu(x) [second] b = Neg(a) [third] y = Abs(b) }";

constexpr auto branchingModel = R"(g (float[n, 4] x, float[m, 4] z, bool c) => (float[] y, float[] side)
    <float[4] w = {1, 2, 3, 4}> {
  ["/a/Mul"] p = Mul(x, w)
  ["/a/Relu"] q = Relu(p)
  ["/a/Neg"] side = Neg(q)
  s = Shape(q)
  ["/b/Reshape"] r = Reshape(z, s)
  ["/b/Add"] t = Add(q, r)
  ["/b/If"] y = If(c) <then_branch = yes () => (float[] u) { v = Abs(t)  u = Exp(v) },
                       else_branch = no () => (float[] k) { k = Neg(t) }> })";

canvas::Canvas& canvasOf(WindowFixture& app) { return *app.find<canvas::Canvas>(); }

void clickCard(WindowFixture& app, const char* name) {
  canvas::Canvas& canvas = canvasOf(app);
  const layout::Rect card = canvas.scene()->rectOf({nodeNamed(canvas.scene()->model(), name)}).value();
  QTest::mouseClick(&canvas, Qt::LeftButton, {}, canvas.toView(card.centre()).toPoint());
}

// Uses the window at random, and never waits for it.
class RandomUser {
 public:
  RandomUser(WindowFixture& app, QStringList models, unsigned seed)
      : app_(app), models_(std::move(models)), random_(seed) {}

  void act() {
    static const std::vector<void (RandomUser::*)()> acts{
        &RandomUser::clickCanvas,  &RandomUser::clickCanvas, &RandomUser::clickCanvas, &RandomUser::pressKey,
        &RandomUser::pressKey,     &RandomUser::edit,        &RandomUser::edit,        &RandomUser::undoOrRedo,
        &RandomUser::useAnyAction, &RandomUser::runOrStep,   &RandomUser::search,      &RandomUser::clickList,
        &RandomUser::showTab,      &RandomUser::openModel,   &RandomUser::letJobsRun,  &RandomUser::letJobsRun};
    (this->*anyOf(acts))();
    answerDialogs();
  }

 private:
  int below(int64_t count) { return static_cast<int>(random_() % static_cast<uint64_t>(count)); }

  template <class List>
  typename List::value_type anyOf(const List& list) {
    return list[below(std::ssize(list))];
  }

  void useOneOf(const QStringList& ids) { app_.action(anyOf(ids))->trigger(); }

  void clickCanvas() {
    canvas::Canvas& canvas = canvasOf(app_);
    if (!canvas.scene()) return;
    const layout::Placement& placement = *canvas.scene()->placement;
    const bool onLabel = !placement.tags.empty() && below(4) == 0;
    const layout::Rect target = onLabel ? anyOf(placement.tags).rect : anyOf(placement.boxes);
    canvas.setCamera({canvas::qt(target.centre()), 1});
    const QPoint point = canvas.rect().center();
    QTest::mouseClick(&canvas, Qt::LeftButton, {}, point);
    if (below(5) == 0) QTest::mouseDClick(&canvas, Qt::LeftButton, {}, point);
    if (below(8) > 0) return;
    QContextMenuEvent menu(QContextMenuEvent::Mouse, point, canvas.mapToGlobal(point));
    QApplication::sendEvent(&canvas, &menu);
  }

  void pressKey() {
    const QList keys{Qt::Key_Up,   Qt::Key_Down, Qt::Key_Down,   Qt::Key_Left,  Qt::Key_Right,
                     Qt::Key_Home, Qt::Key_End,  Qt::Key_Return, Qt::Key_Escape};
    QTest::keyClick(&canvasOf(app_), anyOf(keys));
  }

  void edit() {
    useOneOf({"edit.delete", "edit.delete", "edit.bypass", "edit.add-output", "edit.remove-output", "edit.insert-cast",
              "edit.refresh-shapes", "edit.simplify", "tools.apply-fix"});
  }

  void undoOrRedo() { useOneOf({"edit.undo", "edit.undo", "edit.redo"}); }

  void runOrStep() {
    useOneOf({"run.whole", "run.step", "run.step", "run.step-into", "run.step-back", "run.continue", "run.to-node",
              "run.toggle-breakpoint", "run.show-values", "run.stop", "tools.profile"});
  }

  void useAnyAction() {
    const QList<QAction*> actions =
        app_.window.menu(below(2) == 0 ? Workbench::Menu::View : Workbench::Menu::Go)->actions();
    QAction* action = anyOf(actions);
    if (action->menu() == nullptr) action->trigger();
  }

  void search() {
    auto* query = app_.find<QLineEdit>("search");
    if (query == nullptr) return app_.action("go.find")->trigger();
    if (below(2) == 0) query->setText(anyOf(QStringList{"a", "Neg", "Mul", "/", "n"}));
    QTest::keyClick(query, Qt::Key_Return);
  }

  // The outline, the problems, the inputs, or a table of results.
  void clickList() {
    QTreeView* list = anyOf(app_.window.findChildren<QTreeView*>());
    if (!list->isVisible() || list->size().isEmpty()) return;
    QTest::mouseClick(list->viewport(), Qt::LeftButton, {}, {1 + below(list->width()), 1 + below(120)});
    QTest::keyClick(list, Qt::Key_Down);
  }

  void showTab() {
    QTabWidget* tabs = anyOf(app_.window.findChildren<QTabWidget*>());
    tabs->setCurrentIndex(below(tabs->count()));
  }

  void openModel() {
    const int choice = below(8);
    if (choice == 0) app_.window.opener().open(anyOf(models_));
    if (choice == 1) app_.action("file.reload")->trigger();
  }

  void letJobsRun() {
    // It ends early when the model changes, which leaves the picture of the one before on show.
    const ModelPtr before = app_.document.model();
    const QDeadlineTimer deadline(below(30));
    while (!deadline.hasExpired() && app_.document.model() == before) {
      QApplication::processEvents();
      QApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
      QThread::usleep(200);
    }
    if (QWidget* popup = QApplication::activePopupWidget()) popup->close();
  }

  void answerDialogs() {
    if (auto* question = app_.find<QMessageBox>()) return question->button(QMessageBox::Discard)->click();
    if (auto* dialog = app_.find<QDialog>()) below(3) == 0 ? dialog->reject() : dialog->accept();
  }

  WindowFixture& app_;
  QStringList models_;
  std::mt19937 random_;
};

bool holdsOnlyCurrentIds(WindowFixture& app) {
  const Model& model = *app.document.model();
  const auto isCurrent = [&](auto id) { return !id || model.contains(id); };
  const auto areCurrent = [&](const auto& ids) { return std::ranges::all_of(ids, isCurrent); };
  const auto isPlaced = [&](const Diagnostic& found) { return isCurrent(found.node) && isCurrent(found.value); };
  const Selection selection = app.document.selection();
  const Marks& marks = app.window.graphView().marks();
  const AnalysisPtr analysis = app.document.analysis();
  return isCurrent(selection.node) && isCurrent(selection.value) && areCurrent(app.document.breakpoints()) &&
         std::ranges::all_of(app.document.diagnostics(), isPlaced) && areCurrent(marks.failed) &&
         areCurrent(marks.done) && isCurrent(marks.current) && (!analysis || analysis->model.get() == &model);
}

}  // namespace

class WhileJobsRunTest : public QObject {
  Q_OBJECT

 private slots:
  void aCardWhoseNodeIsGoneSelectsNothing() {
    WindowFixture app;
    app.openText(threeInARow);
    clickCard(app, "second");
    app.trigger("edit.bypass");
    app.trigger("edit.undo");
    // No event is handled from here on, so the new layout cannot arrive.
    app.action("edit.redo")->trigger();
    clickCard(app, "first");
    QCOMPARE(app.document.selection().node, nodeNamed(*app.document.model(), "first"));
    QTest::keyClick(&canvasOf(app), Qt::Key_Down);
    QVERIFY(app.document.selection() == Selection{});
    clickCard(app, "second");
    QVERIFY(app.document.selection() == Selection{});
  }

  void aCardFromBeforeAReloadSelectsItsOwnNode() {
    WindowFixture app;
    const QString path = app.openText(threeInARow);
    const ModelPtr shorter = modelFromText("g (float[n] x) => (float[n] y) { [second] b = Neg(x) [third] y = Abs(b) }");
    VERIFY_OK(saveModel(*shorter, path.toStdString()));
    connect(&app.document, &Document::reloaded, this, [&] { clickCard(app, "second"); });
    app.trigger("file.reload");
    QCOMPARE(app.document.selection().node, nodeNamed(*app.document.model(), "second"));
  }

  void theSelectionAndBreakpointsFollowANodeThatIsReplaced() {
    WindowFixture app;
    app.openText(threeInARow);
    const NodeId second = nodeNamed(*app.document.model(), "second");
    app.document.select({second});
    app.document.setBreakpoints({second});
    app.document.apply({"Replace", [second](const ModelPtr& model) {
                          ModelEditor editor(model);
                          Node replacement = model->node(second);
                          replacement.name = "replacement";
                          editor.removeNode(second);
                          editor.noteSuccessor(second, editor.addNode(replacement.graph, replacement));
                          return editor.finish();
                        }});
    app.settle();
    const NodeId replacement = nodeNamed(*app.document.model(), "replacement");
    QVERIFY(replacement != second && app.document.selection().node == replacement);
    QCOMPARE(app.document.breakpoints(), std::set{replacement});
    app.trigger("edit.undo");
    QCOMPARE(app.document.breakpoints(), std::set{second});
  }

  void anEditThatWaitsIsRefusedWhenItsIdsMeanOtherNodes() {
    WindowFixture app;
    app.openText(threeInARow);
    clickCard(app, "first");
    app.document.apply({"Rebuild", [](const ModelPtr&) { return modelFromText(branchingModel); }});
    app.trigger("edit.delete");
    QVERIFY2(app.notice().contains("An edit was not made"), qPrintable(app.notice()));
    QVERIFY(app.document.model()->findNode("/a/Mul"));
  }

  void aLongEditShowsItsProgressAndCanBeCancelled() {
    WindowFixture app;
    app.openText(threeInARow);
    app.document.apply({"Go on for ever", [](const ModelPtr& model, const Progress& progress) {
                          for (; !progress.cancelled(); QThread::msleep(5)) progress.report("Pondering", 0.5);
                          return model;
                        }});
    app.waitUntil([&] { return WindowFixture::textOf(app.window.statusBar()).contains("Pondering"); });
    app.click("Cancel");
    QVERIFY(!app.document.isModified() && !app.action("edit.undo")->isEnabled());
  }

  void anInputsMenuDoesNotOutliveItsModel() {
    WindowFixture app;
    app.openText(threeInARow);
    QMenu menu;
    fillFeedMenu(menu, app.document, valueNamed(*app.document.model(), "x"), &app.window);
    app.trigger("file.reload");
    QVERIFY(menu.isEmpty());
  }

  void randomActsLeaveTheWindowConsistent_data() {
    QTest::addColumn<int>("seed");
    const int seeds = std::max(3, qEnvironmentVariableIntValue("ONNXSCOPE_TEST_SEEDS"));
    for (int seed = 1; seed <= seeds; ++seed) QTest::addRow("seed %d", seed) << seed;
  }

  void randomActsLeaveTheWindowConsistent() {
    QFETCH(int, seed);
    WindowFixture app;
    const QStringList models{qs(examplePath("position-table")), app.openText(threeInARow, "row.onnx"),
                             app.openText(branchingModel, "branching.onnx")};
    int changes = 0;
    connect(&app.document, &Document::modelChanged, this, [&] { ++changes; });
    RandomUser user(app, models, seed);
    for (int round = 0; round < 400 || changes < 10; ++round) {
      user.act();
      QVERIFY2(holdsOnlyCurrentIds(app), qPrintable(QString("after act %1").arg(round)));
    }

    app.settle();
    // Stop may have cancelled the check.
    app.document.whenAnalysed(this, [](const AnalysisPtr&) {});
    app.settle();
    const canvas::Canvas& canvas = canvasOf(app);
    QVERIFY(canvas.scene()->structure->model == app.document.model());
    QVERIFY(canvas.emphasis().concrete == app.document.analysis()->concrete);
    QVERIFY(app.window.graphView().selection() == app.document.selection());
  }
};

REGISTER_TEST(WhileJobsRunTest)

}  // namespace onnxscope

#include "while_jobs_run_test.moc"

#include <QMenu>
#include <QMouseEvent>
#include <QTimer>
#include <QToolBar>

#include <deque>

#include "app/canvas/graph_view.h"
#include "app/document/document.h"
#include "app/style/theme.h"
#include "app/window/features/features.h"
#include "app/window/workbench.h"

namespace onnxscope {
namespace {

// Where the user has been. Each jump of the view leaves a stop behind, with what was selected there.
class Travels : public QObject {
 public:
  explicit Travels(Workbench& workbench)
      : QObject(workbench.window()),
        workbench_(workbench),
        document_(workbench.document()),
        view_(workbench.graphView()) {
    connect(&view_, &GraphView::aboutToJump, this, &Travels::leaveStop);
    // A jump to something selects it first, so the stop needs what was selected until a moment ago.
    connect(
        &document_, &Document::selectionChanged, this, [this] { settled_ = document_.selected(); },
        Qt::QueuedConnection);
    for (const auto signal : {&Document::opened, &Document::reloaded})
      connect(&document_, signal, this, &Travels::forget);
    view_.focusProxy()->installEventFilter(this);
  }

  bool canGoBack() const { return !behind_.empty(); }
  bool canGoForward() const { return !ahead_.empty(); }
  void goBack() { travel(behind_, ahead_); }
  void goForward() { travel(ahead_, behind_); }

 protected:
  bool eventFilter(QObject*, QEvent* event) override {
    if (event->type() != QEvent::MouseButtonPress && event->type() != QEvent::MouseButtonDblClick) return false;
    const Qt::MouseButton button = static_cast<QMouseEvent*>(event)->button();
    if (button == Qt::BackButton) goBack();
    if (button == Qt::ForwardButton) goForward();
    return button == Qt::BackButton || button == Qt::ForwardButton;
  }

 private:
  struct Stop {
    GraphView::Place place;
    SelectionSet selected;
  };

  // One command may jump twice, and counts once.
  void leaveStop() {
    constexpr size_t mostStops = 100;
    if (isUnderWay_) return;
    setOut();
    behind_.push_back({view_.place(), settled_});
    if (behind_.size() > mostStops) behind_.pop_front();
    ahead_.clear();
    workbench_.updateActions();
  }

  void setOut() {
    isUnderWay_ = true;
    QTimer::singleShot(0, this, [this] { isUnderWay_ = false; });
  }

  void travel(std::deque<Stop>& from, std::deque<Stop>& to) {
    if (from.empty()) return;
    setOut();
    to.push_back({view_.place(), document_.selected()});
    const Stop stop = std::move(from.back());
    from.pop_back();
    view_.goTo(stop.place);
    document_.setSelected(stop.selected);
    workbench_.updateActions();
  }

  void forget() {
    behind_.clear();
    ahead_.clear();
    settled_ = {};
    workbench_.updateActions();
  }

  Workbench& workbench_;
  Document& document_;
  GraphView& view_;
  std::deque<Stop> behind_;
  std::deque<Stop> ahead_;
  SelectionSet settled_;
  bool isUnderWay_ = false;
};

}  // namespace

void addExploring(Workbench& workbench) {
  Document& document = workbench.document();
  GraphView& view = workbench.graphView();
  auto* travels = new Travels(workbench);
  QMenu* go = workbench.menu(Workbench::Menu::Go);
  workbench
      .addAction(
          "go.back", go, "&Back", Qt::ALT | Qt::Key_Left, [travels] { travels->goBack(); },
          [travels] { return travels->canGoBack(); })
      ->setIcon(icon("go-previous"));
  workbench
      .addAction(
          "go.forward", go, "For&ward", Qt::ALT | Qt::Key_Right, [travels] { travels->goForward(); },
          [travels] { return travels->canGoForward(); })
      ->setIcon(icon("go-next"));

  workbench.contextMenu()->addAction(workbench.addAction(
      "view.show-alone", go, "Show Module &Alone", Qt::CTRL | Qt::Key_Return,
      [&document, &view] { view.showAlone(document.selected().singleModule()); },
      [&document] { return !document.selected().singleModule().empty(); }));
  go->addSeparator();
}

}  // namespace onnxscope

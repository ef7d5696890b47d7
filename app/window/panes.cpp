#include "app/window/panes.h"

#include <QHBoxLayout>
#include <QSplitter>
#include <QTabWidget>

#include <algorithm>

#include "app/window/rail.h"
#include "app/window/storage/preferences.h"

namespace onnxscope {
namespace {

// Under this width there is no room for both side panes.
constexpr int narrowWindow = 1100;
// A panel that asks for this width holds an investigation, and takes the place of the side panes on a small screen.
constexpr int widePanel = 800;
// On a larger screen than this the canvas has enough, though it be less than half.
constexpr int smallScreenArea = 1366 * 768;

QWidget* firstControlOf(QWidget* page) {
  for (QWidget* each : QList{page} + page->findChildren<QWidget*>()) {
    if (each->isVisible() && (each->focusPolicy() & Qt::TabFocus) != 0) return each;
  }
  return nullptr;
}

}  // namespace

Panes::Panes(QTabWidget* left, QWidget* canvas, QTabWidget* right)
    : canvas_(canvas),
      sides_{left, new QTabWidget, right},
      columns_(new QSplitter),
      rows_(new QSplitter(Qt::Vertical)) {
  sides_[Bottom]->setAccessibleName("Results");
  // A tab's content must not decide how much of the window is left for the graph.
  sides_[Bottom]->setMinimumSize(300, 70);
  left->setMinimumHeight(100);
  rows_->addWidget(canvas);
  rows_->addWidget(sides_[Bottom]);
  rows_->setStretchFactor(0, 1);
  rows_->setSizes({540, 100});
  columns_->addWidget(left);
  columns_->addWidget(rows_);
  columns_->addWidget(right);
  columns_->setStretchFactor(1, 1);
  columns_->setSizes({296, 780, 284});
  for (QSplitter* splitter : {rows_, columns_}) {
    splitter->setHandleWidth(1);
    // A pane that was dragged shut could not be told from one that is shown.
    for (int pane = 0; pane < splitter->count(); ++pane) splitter->setCollapsible(pane, false);
  }
  for (const Side side : {Left, Right}) {
    QStringList titles;
    for (int tab = 0; tab < sides_[side]->count(); ++tab) titles << sides_[side]->tabText(tab);
    auto* rail = new Rail(titles.join("  ·  "), side == Left ? Qt::LeftEdge : Qt::RightEdge);
    rail->setToolTip(side == Left ? "Show this pane (Alt+1)" : "Show this pane (Alt+3)");
    rail->hide();
    connect(rail, &Rail::clicked, this, [this, side] { toggle(side); });
    rails_[side] = rail;
  }
  auto* layout = new QHBoxLayout(this);
  layout->setContentsMargins({});
  layout->setSpacing(0);
  for (QWidget* part : {rails_[Left], static_cast<QWidget*>(columns_), rails_[Right]}) layout->addWidget(part);
}

void Panes::addPanel(QWidget* panel, const QString& title) {
  QTabWidget* tabs = sides_[Bottom];
  tabs->addTab(panel, title);
  connect(panel, &QWidget::windowTitleChanged, tabs,
          [tabs, panel](const QString& text) { tabs->setTabText(tabs->indexOf(panel), text); });
}

void Panes::showPanel(QWidget* panel) {
  QTabWidget* tabs = sides_[Bottom];
  tabs->show();
  tabs->setCurrentWidget(panel);
  // A low window gives a panel more than its usual share, since under this height it shows nothing of use.
  constexpr int usefulHeight = 240;
  const int most = std::max(rows_->height() * 2 / 5, std::min(usefulHeight, rows_->height() * 3 / 5));
  int wanted = std::min(panel->sizeHint().height() + 30, most);
  if (panel->sizeHint().width() >= widePanel) {
    wanted = makeRoomFor(std::max(wanted, tabs->height()));
  } else {
    unfold();
    if (tabs->height() >= wanted) return;
  }
  rows_->setSizes({rows_->height() - rows_->handleWidth() - wanted, wanted});
}

void Panes::setShown(Side side, bool shown) {
  isFolded_[side] = false;
  sides_[side]->setVisible(shown);
  if (rails_[side] != nullptr) rails_[side]->setVisible(!shown);
}

void Panes::foldForRoom(Side side) {
  if (!isShown(side)) return;
  setShown(side, false);
  isFolded_[side] = true;
}

void Panes::unfold() {
  if (isFolded_[Right]) setShown(Right, true);
  if (isFolded_[Left] && !isNarrow_) setShown(Left, true);
}

// As it will be once the layout has caught up.
int Panes::canvasWidth() const {
  int room = width();
  for (const Side side : {Left, Right})
    room -= isShown(side) ? sides_[side]->width() + columns_->handleWidth() : rails_[side]->sizeHint().width();
  return std::max(room, 1);
}

// Folds side panes away until the canvas keeps half of the window, and returns the height that this leaves the panel.
int Panes::makeRoomFor(int panelHeight) {
  constexpr int leastPanelHeight = 180;
  const int half = std::min(window()->width() * window()->height(), smallScreenArea) / 2;
  const auto spareHeight = [&] { return rows_->height() - rows_->handleWidth() - half / canvasWidth() - 1; };
  for (const Side side : {Right, Left}) {
    if (spareHeight() < panelHeight) foldForRoom(side);
  }
  return std::min(panelHeight, std::max(spareHeight(), leastPanelHeight));
}

void Panes::resizeEvent(QResizeEvent*) {
  const bool isNarrow = width() < narrowWindow;
  if (std::exchange(isNarrow_, isNarrow) == isNarrow) return;
  if (!isNarrow) return unfold();
  if (isShown(Right)) foldForRoom(Left);
}

bool Panes::isShown(Side side) const { return !sides_[side]->isHidden(); }

void Panes::toggle(Side side) {
  setShown(side, !isShown(side));
  focusPane(isShown(side) ? sides_[side] : canvas_);
}

void Panes::moveFocus(int step, QWidget* notices) {
  std::vector<QWidget*> panes{sides_[Left], canvas_, sides_[Bottom], sides_[Right]};
  if (firstControlOf(notices) != nullptr) panes.insert(panes.begin() + 2, notices);
  std::erase_if(panes, [](const QWidget* pane) { return pane->isHidden(); });
  const QWidget* focused = window()->focusWidget();
  const auto from = std::ranges::find_if(panes, [&](const QWidget* pane) { return pane->isAncestorOf(focused); });
  focusPane(from == panes.end() ? canvas_
                                : panes[(from - panes.begin() + std::ssize(panes) + step) % std::ssize(panes)]);
}

// On the first control of the page in front, or else on its tab.
void Panes::focusPane(QWidget* pane) {
  const auto* tabs = qobject_cast<QTabWidget*>(pane);
  QWidget* control = pane == canvas_ ? nullptr : firstControlOf(tabs != nullptr ? tabs->currentWidget() : pane);
  (control != nullptr ? control : pane)->setFocus(Qt::TabFocusReason);
}

void Panes::saveLayout() const {
  preferences::setLayout("columns", columns_->saveState());
  preferences::setLayout("rows", rows_->saveState());
  QByteArray hidden;
  for (const Side side : {Left, Bottom, Right}) hidden += isShown(side) || isFolded_[side] ? '0' : '1';
  preferences::setLayout("hidden", hidden);
}

void Panes::restoreLayout() {
  columns_->restoreState(preferences::layout("columns"));
  rows_->restoreState(preferences::layout("rows"));
  const QByteArray hidden = preferences::layout("hidden");
  for (const Side side : {Left, Bottom, Right}) {
    if (hidden.mid(side, 1) == "1") setShown(side, false);
  }
}

}  // namespace onnxscope

#include "app/window/panes.h"

#include <QTabWidget>

#include <algorithm>

#include "app/window/storage/preferences.h"

namespace onnxscope {
namespace {

QWidget* firstControlOf(QWidget* page) {
  for (QWidget* each : QList{page} + page->findChildren<QWidget*>()) {
    if (each->isVisible() && (each->focusPolicy() & Qt::TabFocus) != 0) return each;
  }
  return nullptr;
}

}  // namespace

Panes::Panes(QTabWidget* left, QWidget* canvas, QTabWidget* right)
    : canvas_(canvas), sides_{left, new QTabWidget, right}, rows_(new QSplitter(Qt::Vertical)) {
  sides_[Bottom]->setAccessibleName("Results");
  // A tab's content must not decide how much of the window is left for the graph.
  sides_[Bottom]->setMinimumSize(300, 70);
  rows_->addWidget(canvas);
  rows_->addWidget(sides_[Bottom]);
  rows_->setStretchFactor(0, 1);
  rows_->setSizes({540, 100});
  addWidget(left);
  addWidget(rows_);
  addWidget(right);
  setStretchFactor(1, 1);
  setSizes({296, 780, 284});
  for (QSplitter* splitter : std::array<QSplitter*, 2>{rows_, this}) {
    splitter->setHandleWidth(1);
    // A pane that was dragged shut could not be told from one that is shown.
    for (int pane = 0; pane < splitter->count(); ++pane) splitter->setCollapsible(pane, false);
  }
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
  const int wanted = std::min(panel->sizeHint().height() + 30, rows_->height() * 2 / 5);
  if (tabs->height() < wanted) rows_->setSizes({rows_->height() - wanted, wanted});
}

bool Panes::isShown(Side side) const { return !sides_[side]->isHidden(); }

void Panes::toggle(Side side) {
  sides_[side]->setVisible(!isShown(side));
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
  preferences::setLayout("columns", saveState());
  preferences::setLayout("rows", rows_->saveState());
  QByteArray hidden;
  for (const Side side : {Left, Bottom, Right}) hidden += isShown(side) ? '0' : '1';
  preferences::setLayout("hidden", hidden);
}

void Panes::restoreLayout() {
  restoreState(preferences::layout("columns"));
  rows_->restoreState(preferences::layout("rows"));
  const QByteArray hidden = preferences::layout("hidden");
  for (const Side side : {Left, Bottom, Right}) {
    if (hidden.mid(side, 1) == "1") sides_[side]->hide();
  }
}

}  // namespace onnxscope

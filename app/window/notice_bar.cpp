#include "app/window/notice_bar.h"

#include <QBoxLayout>
#include <QEvent>
#include <QLabel>
#include <QPushButton>
#include <QTimer>
#include <QToolButton>

#include "app/panels/diagnostic_look.h"
#include "app/style/controls.h"

namespace onnxscope {
namespace {

constexpr int longestText = 1500;
constexpr int newsMilliseconds = 10'000;

void dismiss(QWidget* line) {
  if (line == nullptr) return;
  line->hide();
  line->deleteLater();
}

}  // namespace

NoticeBar::NoticeBar() {
  setAccessibleName("Notices");
  auto* lines = new QVBoxLayout(this);
  lines->setContentsMargins({});
  lines->setSpacing(6);
  lines->setSizeConstraint(QLayout::SetNoConstraint);
  resize(0, 0);
}

void NoticeBar::floatOver(QWidget* area) {
  if (area_) area_->removeEventFilter(this);
  area_ = area;
  area->installEventFilter(this);
  place();
}

bool NoticeBar::event(QEvent* event) {
  if (event->type() == QEvent::LayoutRequest) place();
  return QWidget::event(event);
}

bool NoticeBar::eventFilter(QObject*, QEvent* event) {
  if (event->type() == QEvent::Resize || event->type() == QEvent::Move) QTimer::singleShot(0, this, &NoticeBar::place);
  return false;
}

// Above the zoom buttons, and clear of the minimap where there is room.
void NoticeBar::place() {
  constexpr int margin = 10;
  constexpr int zoomBarHeight = 42;
  constexpr int minimapWidth = 190;
  constexpr int leastWidth = 440;
  constexpr int mostWidth = 680;
  if (!area_) return;
  const QRect area(area_->mapTo(parentWidget(), QPoint()), area_->size());
  const int room = area.width() - 2 * margin;
  const int width = std::min(std::clamp(room - minimapWidth, leastWidth, mostWidth), room);
  const int bottom = area.bottom() - margin - zoomBarHeight;
  const int height = layout()->isEmpty() ? 0 : std::min(heightForWidth(width), bottom - margin);
  setGeometry(area.left() + margin, bottom - height, width, height);
  raise();
}

void NoticeBar::inform(const QString& text) {
  for (QWidget* line : {news_, failure_}) dismiss(line);
  QWidget* line = news_ = addLine(text, false);
  auto* expiry = new QTimer(line);
  connect(expiry, &QTimer::timeout, line, [line] {
    if (!line->underMouse()) dismiss(line);
  });
  expiry->start(newsMilliseconds);
}

void NoticeBar::reportFailure(const QString& text) {
  for (QWidget* line : {news_, failure_}) dismiss(line);
  failure_ = addLine(text, true);
}

void NoticeBar::clearFailure() { dismiss(failure_); }

void NoticeBar::offer(const QString& text, const QString& choice, std::function<void()> accepted,
                      std::function<void()> discarded) {
  withdraw(choice);
  const auto answer = [this, choice](std::function<void()> act) {
    return [this, choice, act = std::move(act)] {
      withdraw(choice);
      act();
    };
  };
  QList<QPushButton*> buttons{primaryButton(choice, answer(std::move(accepted)))};
  if (discarded) {
    buttons << new QPushButton("Discard");
    connect(buttons.last(), &QPushButton::clicked, this, answer(std::move(discarded)));
  }
  offers_[choice] = addLine(text, false, buttons);
}

void NoticeBar::withdraw(const QString& choice) { dismiss(offers_[choice]); }

QWidget* NoticeBar::addLine(const QString& text, bool isFailure, const QList<QPushButton*>& buttons) {
  auto* line = new QFrame;
  line->setProperty("role", isFailure ? "failure-notice" : "notice");
  auto* mark = new QLabel;
  mark->setPixmap(statusIcon(isFailure ? "error" : "note").pixmap(QSize(16, 16), devicePixelRatioF()));
  QLabel* label = plainLabel(text.left(longestText));
  label->setMinimumWidth(1);
  auto* row = new QHBoxLayout(line);
  row->setContentsMargins(12, 7, 6, 7);
  row->setSpacing(8);
  row->addWidget(mark);
  row->addWidget(label, 1);
  for (QPushButton* button : buttons) row->addWidget(button);
  row->addWidget(iconButton("close", "Close the notice", [line] { dismiss(line); }));
  // The stack grows upwards, so those that are there already stay in their places.
  static_cast<QBoxLayout*>(layout())->insertWidget(0, line);
  line->show();
  place();
  return line;
}

}  // namespace onnxscope

#include "app/window/notice_bar.h"

#include <QBoxLayout>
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
  lines->setSpacing(0);
}

void NoticeBar::inform(const QString& text) {
  for (QWidget* line : {news_, failure_}) dismiss(line);
  QWidget* line = news_ = addLine(text, false);
  QTimer::singleShot(newsMilliseconds, line, [line] { dismiss(line); });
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
  row->setContentsMargins(12, 4, 6, 5);
  row->setSpacing(8);
  row->addWidget(mark);
  row->addWidget(label, 1);
  for (QPushButton* button : buttons) row->addWidget(button);
  row->addWidget(iconButton("close", "Close the notice", [line] { dismiss(line); }));
  layout()->addWidget(line);
  line->show();
  return line;
}

}  // namespace onnxscope

#include "app/window/notice_bar.h"

#include <QHBoxLayout>
#include <QLabel>
#include <QPushButton>
#include <QStyle>
#include <QToolButton>

#include "app/panels/diagnostic_look.h"
#include "app/style/controls.h"

namespace onnxscope {

NoticeBar::NoticeBar(QWidget* parent)
    : QFrame(parent), icon_(new QLabel), label_(plainLabel({})), button_(primaryButton({}, [this] {
        hide();
        std::exchange(accepted_, {})();
      })) {
  setAccessibleName("Notice");
  label_->setMinimumWidth(1);
  auto* layout = new QHBoxLayout(this);
  layout->setContentsMargins(12, 4, 6, 5);
  layout->addWidget(icon_);
  layout->addWidget(label_, 1);
  layout->addWidget(button_);
  layout->addWidget(iconButton("close", "Close the notice", [this] { hide(); }));
  expiry_.setSingleShot(true);
  connect(&expiry_, &QTimer::timeout, this, &QWidget::hide);
  hide();
}

void NoticeBar::inform(const QString& text) {
  present(text, false);
  expiry_.start(10'000);
}

void NoticeBar::reportFailure(const QString& text) { present(text, true); }

void NoticeBar::offer(const QString& text, const QString& choice, std::function<void()> accepted) {
  present(text, false);
  accepted_ = std::move(accepted);
  button_->setText(choice);
  button_->show();
}

void NoticeBar::clearFailure() {
  if (property("role") == "failure-notice") hide();
}

QString NoticeBar::text() const { return isHidden() ? QString() : label_->text(); }

void NoticeBar::present(const QString& text, bool isFailure) {
  expiry_.stop();
  button_->hide();
  icon_->setPixmap(statusIcon(isFailure ? "error" : "note").pixmap(QSize(16, 16), devicePixelRatioF()));
  label_->setText(text.left(1500));
  setProperty("role", isFailure ? "failure-notice" : "notice");
  style()->unpolish(this);
  style()->polish(this);
  show();
}

}  // namespace onnxscope

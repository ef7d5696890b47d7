#include "app/widgets/feeds/feed_dialog.h"

#include <QBoxLayout>
#include <QDialogButtonBox>
#include <QLabel>
#include <QPushButton>

#include "app/style/text.h"
#include "core/feeds/adaptations.h"
#include "core/feeds/input_type.h"

namespace onnxscope {

FeedDialog::FeedDialog(ModelPtr model, ValueId input, QWidget* parent)
    : QDialog(parent), model_(std::move(model)), input_(input), verdict_(plainLabel({})) {
  setAttribute(Qt::WA_DeleteOnClose);
  verdict_->setAccessibleName(tr("What will be fed"));
  auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
  feed_ = buttons->addButton(tr("Feed"), QDialogButtonBox::AcceptRole);
  feed_->setProperty("role", "primary");
  connect(buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);
  connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);

  auto* footer = new QHBoxLayout;
  footer->addWidget(verdict_, 1);
  footer->addWidget(buttons, 0, Qt::AlignBottom);
  auto* heading = new QVBoxLayout;
  heading->setSpacing(2);
  heading->addWidget(plainLabel(qs(model_->value(input).name).left(200), TextRole::Title));
  heading->addWidget(plainLabel(qs(declaredTypeText(model_->value(input).declared)).left(400), TextRole::Muted));
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins(18, 16, 18, 16);
  layout->setSpacing(12);
  layout->addLayout(heading);
  layout->addLayout(footer);
}

void FeedDialog::setBody(QLayout* body) { static_cast<QBoxLayout*>(layout())->insertLayout(1, body, 1); }

void FeedDialog::showShape(const Dims& dims, const QString& remark) {
  const ElementType type = elementTypeFor(fedType(*model_, input_));
  const std::string misfit = misfitText(*model_, input_, Tensor::wrap(type, dims, nullptr));
  verdict_->setText(misfit.empty() ? tr("Feeds %1 %2%3").arg(qs(typeName(type)), qs(dimsText(dims)), remark)
                                   : tr("It does not fit: %1").arg(qs(misfit)));
  setTextRole(verdict_, misfit.empty() ? TextRole::Muted : TextRole::Warning);
  feed_->setEnabled(true);
}

void FeedDialog::showError(const QString& text, bool blocking) {
  verdict_->setText(text.left(1).toUpper() + text.mid(1));
  setTextRole(verdict_, TextRole::Failure);
  feed_->setEnabled(!blocking);
}

}  // namespace onnxscope

#include "moc_feed_dialog.cpp"

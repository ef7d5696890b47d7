#include "app/style/text.h"

#include <QLabel>
#include <QStyle>

#include <array>

namespace onnxscope {

QString plainToolTip(const QString& text) {
  return text.isEmpty() ? text : "<p style='white-space:pre-wrap'>" + text.toHtmlEscaped() + "</p>";
}

QLabel* plainLabel(const QString& text, TextRole role, QWidget* parent) {
  auto* label = new QLabel(parent);
  label->setTextFormat(Qt::PlainText);
  label->setTextInteractionFlags(Qt::TextSelectableByMouse);
  label->setWordWrap(true);
  label->setText(text);
  setTextRole(label, role);
  return label;
}

void setTextRole(QLabel* label, TextRole role) {
  constexpr std::array names{"body",    "muted",   "heading", "title",   "code",
                             "failure", "warning", "success", "caption", "quote"};
  label->setProperty("role", names.at(static_cast<size_t>(role)));
  if (!label->testAttribute(Qt::WA_WState_Polished)) return;
  label->style()->unpolish(label);
  label->style()->polish(label);
}

}  // namespace onnxscope

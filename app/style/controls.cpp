#include "app/style/controls.h"

#include <QFrame>
#include <QPushButton>
#include <QToolButton>

#include "app/style/theme.h"

namespace onnxscope {
namespace {

QPushButton* buttonInRole(const char* role, const QString& text, std::function<void()> clicked) {
  auto* button = new QPushButton(text);
  button->setProperty("role", role);
  button->setCursor(Qt::PointingHandCursor);
  QObject::connect(button, &QPushButton::clicked, button, std::move(clicked));
  return button;
}

}  // namespace

QPushButton* primaryButton(const QString& text, std::function<void()> clicked) {
  return buttonInRole("primary", text, std::move(clicked));
}

QPushButton* linkButton(const QString& text, std::function<void()> clicked) {
  return buttonInRole("link", text, std::move(clicked));
}

QToolButton* iconButton(const QString& iconName, const QString& name, std::function<void()> clicked) {
  auto* button = new QToolButton;
  button->setIcon(icon(iconName, &Theme::muted));
  button->setToolTip(name);
  button->setAccessibleName(name);
  QObject::connect(button, &QToolButton::clicked, button, std::move(clicked));
  return button;
}

QWidget* horizontalRule() {
  auto* rule = new QFrame;
  rule->setProperty("role", "rule");
  return rule;
}

void paintAsSurface(QWidget* widget) {
  widget->setProperty("role", "surface");
  widget->setAttribute(Qt::WA_StyledBackground);
}

}  // namespace onnxscope

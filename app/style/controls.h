#pragma once

#include <QString>

#include <functional>

class QPushButton;
class QToolButton;
class QWidget;

// Small widgets in the style sheet's roles.
namespace onnxscope {

QPushButton* primaryButton(const QString& text, std::function<void()> clicked);
QPushButton* linkButton(const QString& text, std::function<void()> clicked);
// `name` is its tooltip and its accessible name.
QToolButton* iconButton(const QString& iconName, const QString& name, std::function<void()> clicked);
QWidget* horizontalRule();
void paintAsSurface(QWidget* widget);

}  // namespace onnxscope

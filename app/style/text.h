#pragma once

#include <QString>

#include <string_view>

class QLabel;
class QWidget;

// Qt guesses whether a label or a tooltip is HTML, so text from a model goes through these.
namespace onnxscope {

inline QString qs(std::string_view text) { return QString::fromUtf8(text.data(), static_cast<qsizetype>(text.size())); }
// Escaped, for use inside rich text.
inline QString html(std::string_view text) { return qs(text).toHtmlEscaped(); }
// Shows exactly this text, line breaks included.
QString plainToolTip(const QString& text);
// For menus, tabs and buttons, where "&" marks a shortcut.
inline QString withoutMnemonics(QString text) { return text.replace('&', "&&"); }

// The style sheet gives each role its look. A QPushButton with the property role="primary" is the accented one.
enum class TextRole { Body, Muted, Heading, Title, Code, Failure, Warning, Success, Caption, Quote };

// Plain text that wraps and can be selected.
QLabel* plainLabel(const QString& text, TextRole role = TextRole::Body, QWidget* parent = nullptr);
void setTextRole(QLabel* label, TextRole role);

}  // namespace onnxscope

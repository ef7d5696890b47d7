#pragma once

#include <QString>

#include <functional>

class QWidget;

// File dialogs that return at once, and call `chosen` unless they are cancelled.
namespace onnxscope {

using FileChosen = std::function<void(const QString& path)>;

void askForFile(QWidget* parent, const QString& title, const QString& filters, const QString& folder,
                FileChosen chosen);
// A name that is typed without a suffix gets that of `suggestion`.
void askWhereToSave(QWidget* parent, const QString& title, const QString& filters, const QString& suggestion,
                    FileChosen chosen);

}  // namespace onnxscope

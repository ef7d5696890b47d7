#pragma once

class QString;
class QWidget;

namespace onnxscope {

class Document;

// Asks for an error message from a run elsewhere, and explains it.
void askForPastedError(Document& document, QWidget* parent);
// Takes on the sizes that the message quotes, and opens the callout at its node.
void explainError(Document& document, const QString& message);

}  // namespace onnxscope

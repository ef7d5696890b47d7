#pragma once

class QWidget;

namespace onnxscope {

class Document;

// The settings of the document's provider. They are tried before they are applied.
void askForProviderSettings(Document& document, QWidget* parent);
// The Python whose runtimes, plugins and tokenizers are used.
void askForPython(Document& document, QWidget* parent);

}  // namespace onnxscope

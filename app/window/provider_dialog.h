#pragma once

class QWidget;

namespace onnxscope {

class Document;

// The settings of the document's provider. They are tried before they are applied.
void askForProviderSettings(Document& document, QWidget* parent);

}  // namespace onnxscope

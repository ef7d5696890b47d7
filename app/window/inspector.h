#pragma once

class QWidget;

namespace onnxscope {

class Document;
class GraphView;

// The details of the selection or, with nothing selected, the summary of the model.
QWidget* makeInspector(Document& document, GraphView& graphView);

}  // namespace onnxscope

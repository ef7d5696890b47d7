#pragma once

class QTabWidget;

namespace onnxscope {

class Document;
class GraphView;

// The details of the selection or, with nothing selected, the summary of the model.
QTabWidget* makeInspector(Document& document, GraphView& graphView);

}  // namespace onnxscope

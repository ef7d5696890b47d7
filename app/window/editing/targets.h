#pragma once

#include <QStringList>

#include "core/model/model.h"
#include "core/model/selection.h"

// What an edit can apply to, given what is selected. All are empty when nothing fits.
namespace onnxscope {

class Document;

// The selected tensors, the outputs of the selected nodes, and what leaves the selected modules.
std::vector<ValueId> selectedResults(const Document& document);
// The selection, if it has only nodes and all have one operator.
std::vector<NodeId> selectedOfOneOperator(const Document& document);

// The selected tensor, or the selected node's outputs.
std::vector<ValueId> selectedTensors(const Model& model, Selection selection);
// The selected constant, or those that the selected node holds or reads, since the canvas folds them into it.
std::vector<ValueId> selectedConstants(const Model& model, Selection selection, bool smallOnly);
// The selected node's inputs, or the readers of the selected tensor.
std::vector<Use> selectedInputs(const Model& model, Selection selection);

QString selectionText(const Model& model, Selection selection);
// "input B of /MatMul_7".
QString inputText(const Model& model, Use input);
// Of the tensors that the nodes of a graph can read.
QStringList tensorNames(const Model& model, GraphId graph);
Result<ValueId> tensorNamed(const Model& model, const QString& name, GraphId graph);

}  // namespace onnxscope

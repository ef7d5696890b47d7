#pragma once

class QWidget;

// Each opens the dialog of one edit, for the document's selection. targets.h tells whether it applies.
namespace onnxscope {

class Document;

void askToRename(Document& document, QWidget* parent);
void askForAttributes(Document& document, QWidget* parent);
void askForConstant(Document& document, QWidget* parent);
void askForWeight(Document& document, QWidget* parent);

void askToInsertCast(Document& document, QWidget* parent);
void askToInsertOperator(Document& document, QWidget* parent);
void askToReconnect(Document& document, QWidget* parent);

void askToRetypeInput(Document& document, QWidget* parent);
void askToFreezeInput(Document& document, QWidget* parent);
void askToRemoveInput(Document& document, QWidget* parent);
void askForOpset(Document& document, QWidget* parent);

void askForAxes(Document& document, QWidget* parent);
void askToExtract(Document& document, QWidget* parent);
void askForMetadata(Document& document, QWidget* parent);

}  // namespace onnxscope

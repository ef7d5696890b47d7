#pragma once

#include <QDialog>

#include "core/edit/edit.h"

class QComboBox;
class QFormLayout;
class QLabel;
class QLineEdit;

namespace onnxscope {

class Document;

// A form that makes one edit. It stays open, with the reason, if the edit cannot be made.
class EditDialog : public QDialog {
 public:
  // `subject` says what is being edited; `verb` is on the button.
  EditDialog(Document& document, QWidget* parent, const QString& title, const QString& subject, const QString& verb);

  // The model as it was when the dialog opened.
  const Model& model() const { return *model_; }
  Document& document() const { return document_; }

  void addRow(const QString& label, QWidget* field);
  // Across the whole form.
  void addRow(QWidget* widget);
  QLineEdit* addLine(const QString& label, const QString& text = {});
  QComboBox* addChoice(const QString& label, const QStringList& choices);
  QLabel* addHint(const QString& text);

  void open(std::function<Result<Edit>()> makeEdit);
  void accept() override;
  void reject() override;

 protected:
  // Stays on the screen when fields are added.
  void resizeEvent(QResizeEvent* event) override;

 private:
  using QDialog::open;
  void showProblem(const Error& error);

  Document& document_;
  ModelPtr model_;
  std::function<Result<Edit>()> makeEdit_;
  QFormLayout* form_;
  QLabel* problem_;
};

// An edit's own title cannot name its subject, which it knows only by id.
Edit titled(Edit edit, const QString& title);
// The element types that can be typed in and cast to.
QStringList elementTypeNames();
// Offers the names that contain what is typed.
void addCompletion(QLineEdit* line, const QStringList& names);
// A form for part of a dialog, spaced like the dialog's own.
QFormLayout* nestedForm(QWidget* parent);
// Names the field after its label, for screen readers.
void addLabelledRow(QFormLayout* form, const QString& label, QWidget* field);
// As tall as its contents, up to `mostHeight`.
QWidget* scrolling(QWidget* contents, int mostHeight);

}  // namespace onnxscope

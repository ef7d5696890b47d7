#pragma once

#include "app/widgets/form_dialog.h"
#include "core/passes/edit.h"

namespace onnxscope {

class Document;

// A form that makes one edit. It stays open, with the reason, if the edit cannot be made.
class EditDialog : public FormDialog {
 public:
  // `subject` says what is being edited; `verb` is on the button.
  EditDialog(Document& document, QWidget* parent, const QString& title, const QString& subject, const QString& verb);

  // The model as it was when the dialog opened.
  const Model& model() const { return *model_; }
  Document& document() const { return document_; }

  void open(std::function<Result<Edit>()> makeEdit);
  void accept() override;
  void reject() override;

 private:
  using FormDialog::open;

  Document& document_;
  ModelPtr model_;
  std::function<Result<Edit>()> makeEdit_;
};

// An edit's own title cannot name its subject, which it knows only by id.
Edit titled(Edit edit, const QString& title);
// The element types that can be typed in and cast to.
QStringList elementTypeNames();

}  // namespace onnxscope

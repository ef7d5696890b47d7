#include "app/window/editing/edit_dialog.h"

#include "app/document/document.h"
#include "app/document/job_list.h"
#include "app/style/text.h"
#include "core/model/lineage.h"
#include "core/tensor/element_type.h"

namespace onnxscope {
namespace {

const QString job = "Trying the edit";

}  // namespace

EditDialog::EditDialog(Document& document, QWidget* parent, const QString& title, const QString& subject,
                       const QString& verb)
    : FormDialog(parent, title, subject, verb), document_(document), model_(document.model()) {
  // Its ids would name other things in a model that was read or built anew.
  connect(&document, &Document::modelChanged, this, [this] {
    if (!lineageBetween(*model_, *document_.model())) reject();
  });
}

void EditDialog::open(std::function<Result<Edit>()> makeEdit) {
  makeEdit_ = std::move(makeEdit);
  open();
}

void EditDialog::accept() {
  const Result<Edit> edit = makeEdit_();
  if (!edit) return showProblem(edit.error());
  const ModelPtr base = document_.model();
  document_.jobs().start<ModelPtr>(
      job, this, [edit = *edit, base](const Progress& progress) { return edit.apply(base, progress); },
      [this, edit = *edit, base](const Result<ModelPtr>& result) {
        if (!result) return showProblem(result.error());
        document_.apply(
            {edit.title, [=](const ModelPtr& model) { return model == base ? result : edit.apply(model); }});
        QDialog::accept();
      });
}

void EditDialog::reject() {
  document_.jobs().cancel(job);
  QDialog::reject();
}

Edit titled(Edit edit, const QString& title) {
  edit.title = title.toStdString();
  return edit;
}

QStringList elementTypeNames() {
  QStringList names{"float32", "float16", "bfloat16", "float64", "int64", "int32", "bool"};
  for (int number = 1; elementTypeFromNumber(number) != ElementType::Undefined; ++number) {
    const QString name = qs(typeName(elementTypeFromNumber(number)));
    if (!names.contains(name) && !name.startsWith("complex")) names << name;
  }
  return names;
}

}  // namespace onnxscope

#include "app/widgets/file_prompt.h"

#include <QFileDialog>

namespace onnxscope {
namespace {

void openPrompt(QFileDialog* dialog, FileChosen chosen) {
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  QObject::connect(dialog, &QFileDialog::fileSelected, dialog->parent(), std::move(chosen), Qt::QueuedConnection);
  dialog->open();
}

}  // namespace

void askForFile(QWidget* parent, const QString& title, const QString& filters, const QString& folder,
                FileChosen chosen) {
  auto* dialog = new QFileDialog(parent, title, folder, filters);
  dialog->setFileMode(QFileDialog::ExistingFile);
  openPrompt(dialog, std::move(chosen));
}

void askWhereToSave(QWidget* parent, const QString& title, const QString& filters, const QString& suggestion,
                    FileChosen chosen) {
  auto* dialog = new QFileDialog(parent, title, suggestion, filters);
  dialog->setAcceptMode(QFileDialog::AcceptSave);
  dialog->setDefaultSuffix(QFileInfo(suggestion).suffix());
  openPrompt(dialog, std::move(chosen));
}

}  // namespace onnxscope

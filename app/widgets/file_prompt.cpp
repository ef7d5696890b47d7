#include "app/widgets/file_prompt.h"

#include <QFileDialog>
#include <QMessageBox>

namespace onnxscope {
namespace {

constexpr auto saveGuardProperty = "saveGuard";

void showRefusal(QWidget* parent, const QString& title, const std::string& text) {
  auto* box = new QMessageBox(QMessageBox::NoIcon, title, QString::fromStdString(text), QMessageBox::Ok, parent);
  box->setTextFormat(Qt::PlainText);
  box->setAttribute(Qt::WA_DeleteOnClose);
  box->open();
}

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

void askForFolder(QWidget* parent, const QString& title, const QString& folder, FileChosen chosen) {
  auto* dialog = new QFileDialog(parent, title, folder);
  dialog->setFileMode(QFileDialog::Directory);
  openPrompt(dialog, std::move(chosen));
}

void setSaveGuard(QWidget* window, SaveGuard guard) {
  window->setProperty(saveGuardProperty, QVariant::fromValue(guard));
}

Result<> checkMaySave(const QWidget* from, const QString& path, MayReplace mayReplace) {
  for (; from != nullptr; from = from->parentWidget()) {
    if (const auto guard = from->property(saveGuardProperty).value<SaveGuard>()) return guard(path, mayReplace);
  }
  return {};
}

void askWhereToSave(QWidget* parent, const QString& title, const QString& filters, const QString& suggestion,
                    FileChosen chosen, MayReplace mayReplace) {
  auto* dialog = new QFileDialog(parent, title, suggestion, filters);
  dialog->setAcceptMode(QFileDialog::AcceptSave);
  dialog->setDefaultSuffix(QFileInfo(suggestion).suffix());
  openPrompt(dialog, [=](const QString& path) {
    const Result<> allowed = checkMaySave(parent, path, mayReplace);
    allowed ? chosen(path) : showRefusal(parent, title, allowed.error().message);
  });
}

}  // namespace onnxscope

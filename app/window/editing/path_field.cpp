#include "app/window/editing/path_field.h"

#include <QFileDialog>
#include <QHBoxLayout>
#include <QLineEdit>
#include <QPushButton>

namespace onnxscope {

PathField::PathField(const QString& name, Purpose purpose, QString folder, QString filter)
    : folder_(std::move(folder)), filter_(std::move(filter)), line_(new QLineEdit) {
  line_->setObjectName(name);
  line_->setAccessibleName(name);
  setFocusProxy(line_);
  auto* button = new QPushButton("&Browse…");
  button->setAutoDefault(false);
  connect(button, &QPushButton::clicked, this, [this, purpose] { browse(purpose); });
  auto* row = new QHBoxLayout(this);
  row->setContentsMargins({});
  row->addWidget(line_, 1);
  row->addWidget(button);
}

QString PathField::path() const {
  QString typed = line_->text().trimmed();
  if (typed.startsWith("~/")) typed.replace(0, 1, QDir::homePath());
  return typed.isEmpty() ? typed : QDir(folder_).absoluteFilePath(typed);
}

void PathField::browse(Purpose purpose) {
  auto* dialog = new QFileDialog(this, line_->accessibleName(), path().isEmpty() ? folder_ : path(), filter_);
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  dialog->setAcceptMode(purpose == Purpose::Save ? QFileDialog::AcceptSave : QFileDialog::AcceptOpen);
  dialog->setFileMode(purpose == Purpose::Save ? QFileDialog::AnyFile : QFileDialog::ExistingFile);
  dialog->setOption(QFileDialog::DontConfirmOverwrite);
  connect(dialog, &QFileDialog::fileSelected, line_, &QLineEdit::setText);
  dialog->open();
}

}  // namespace onnxscope

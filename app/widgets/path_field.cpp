#include "app/widgets/path_field.h"

#include <QDir>
#include <QHBoxLayout>
#include <QLineEdit>
#include <QPushButton>

#include "app/widgets/file_prompt.h"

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
  const auto chosen = [this](const QString& file) { line_->setText(browsed_ = file); };
  if (purpose == Purpose::Open) return askForFile(this, line_->accessibleName(), filter_, folder_, chosen);
  askWhereToSave(this, line_->accessibleName(), filter_, path().isEmpty() ? folder_ : path(), chosen,
                 MayReplace::Model);
}

}  // namespace onnxscope

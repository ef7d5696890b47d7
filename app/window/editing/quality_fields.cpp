#include "app/window/editing/quality_fields.h"

#include <QLineEdit>

#include "app/services/convert.h"
#include "app/widgets/form_dialog.h"
#include "core/base/guarded.h"

namespace onnxscope {
namespace {

QString qualityFigureText(std::optional<double> figure, const QString& otherwise) {
  return figure ? QString::number(*figure) : otherwise;
}

// Throws an Error.
std::optional<double> qualityFigureIn(const QLineEdit& line) {
  const QString text = line.text().remove("dB", Qt::CaseInsensitive).replace(',', '.').trimmed();
  if (text.isEmpty()) return {};
  bool isNumber = false;
  const double figure = text.toDouble(&isNumber);
  if (!isNumber) refuse("\"{}\" is not a number.", line.text().toStdString());
  return figure;
}

}  // namespace

QualityFields::QualityFields(FormDialog& dialog)
    : decibels_(dialog.addLine("Signal to noise, dB")), cosine_(dialog.addLine("Cosine")) {
  setPlaceholders({});
}

void QualityFields::setQuality(const Quality& quality) {
  decibels_->setText(qualityFigureText(quality.snrDb, {}));
  cosine_->setText(qualityFigureText(quality.cosine, {}));
}

void QualityFields::setPlaceholders(const Quality& usual) {
  decibels_->setPlaceholderText(qualityFigureText(usual.snrDb, "any"));
  cosine_->setPlaceholderText(qualityFigureText(usual.cosine, "any"));
}

Result<Quality> QualityFields::quality() const {
  return guarded([this] {
    const Quality typed{.cosine = qualityFigureIn(*cosine_), .snrDb = qualityFigureIn(*decibels_)};
    orThrow(checkQuality(typed));
    return typed;
  });
}

}  // namespace onnxscope

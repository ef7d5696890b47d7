#include "app/window/editing/attribute_form.h"

#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>

#include <algorithm>

#include "app/style/text.h"
#include "app/widgets/form_dialog.h"
#include "core/passes/by_hand/literals.h"

namespace onnxscope {
namespace {

QString placeholderOf(const FormalAttribute& formal) {
  if (formal.defaultValue) return qs(editableText(*formal.defaultValue).value_or("")) + " by default";
  return qs(attributeKindText(formal.kind)) + (formal.required ? ", required" : ", optional");
}

}  // namespace

AttributeForm::AttributeForm(const OperatorSchema* schema, const std::vector<Attribute>& present)
    : form_(nestedForm(this)) {
  const std::span<const FormalAttribute> formals =
      schema ? std::span(schema->attributes) : std::span<FormalAttribute>();
  for (const Attribute& attribute : present) {
    const auto formal = std::ranges::find(formals, attribute.name, &FormalAttribute::name);
    addField(attribute, formal == formals.end() ? nullptr : &*formal, true);
  }
  for (const FormalAttribute& formal : formals) {
    if (std::ranges::count(present, formal.name, &Attribute::name) > 0) continue;
    addField({.name = formal.name, .kind = formal.kind}, &formal, false);
  }
  if (schema) return;
  extra_ = new QLineEdit;
  extra_->setPlaceholderText("alpha = 0.5; axes = [1, 2]");
  addLabelledRow(form_, "New attributes", extra_);
}

void AttributeForm::addField(const Attribute& attribute, const FormalAttribute* formal, bool present) {
  const auto text = present ? editableText(attribute) : std::string();
  auto* line = new QLineEdit(qs(text ? *text : attributeText(attribute)));
  line->setEnabled(text.has_value());
  line->setCursorPosition(0);
  if (formal) {
    line->setPlaceholderText(placeholderOf(*formal));
    line->setToolTip(plainToolTip(qs(formal->doc).simplified()));
  }
  addLabelledRow(form_, qs(attribute.name), line);
  Row& row = rows_.emplace_back(Row{attribute, line, line->text(), present});
  // An attribute of the wrong kind is read again in the right one.
  if (formal && text && formal->kind != attribute.kind) row = {{.name = attribute.name, .kind = formal->kind}, line};
}

Result<std::vector<Attribute>> AttributeForm::attributes() const {
  std::vector<Attribute> result;
  for (const Row& row : rows_) {
    if (row.present && row.line->text() == row.initialText) {
      result.push_back(row.original);
    } else if (const QString text = row.line->text().trimmed(); !text.isEmpty()) {
      auto parsed = parseAttribute(row.original.name, row.original.kind, text.toStdString());
      if (!parsed) return fail(parsed.error());
      result.push_back(std::move(*parsed));
    }
  }
  for (const QString& entry : extra_ ? extra_->text().split(';') : QStringList()) {
    if (entry.trimmed().isEmpty()) continue;
    if (!entry.contains('='))
      return fail("Write a new attribute as NAME = VALUE, not {}", entry.trimmed().toStdString());
    auto parsed = parseAttribute(entry.section('=', 0, 0).trimmed().toStdString(), AttributeKind::Undefined,
                                 entry.section('=', 1).trimmed().toStdString());
    if (!parsed) return fail(parsed.error());
    result.push_back(std::move(*parsed));
  }
  return result;
}

}  // namespace onnxscope

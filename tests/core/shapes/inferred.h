#pragma once

#include <QString>
#include <QStringList>

#include "core/model/model.h"
#include "core/shapes/infer.h"
#include "tests/support/models.h"

// A fixture and what inference makes of it, as text that is easy to compare.
struct Inferred {
  explicit Inferred(onnxscope::ModelPtr fixture, const onnxscope::InferenceOptions& options = {})
      : model(std::move(fixture)), shapes(onnxscope::inferShapes(*model, options).value()) {}
  explicit Inferred(std::string_view text, const onnxscope::InferenceOptions& options = {})
      : Inferred(onnxscope::modelFromText(text), options) {}

  onnxscope::ValueId id(std::string_view name) const { return onnxscope::valueNamed(*model, name); }
  const onnxscope::ValueShape& of(std::string_view name) const { return shapes->of(id(name)); }
  QString shape(std::string_view name) const { return QString::fromStdString(shapeText(of(name))); }
  QString why(std::string_view name) const { return QString::fromStdString(shapes->whyUnknown(id(name))); }

  QStringList sentences() const {
    QStringList list;
    for (const auto& requirement : shapes->requirements())
      list << QString::fromStdString(requirement.condition.sentence());
    return list;
  }

  // "x:0" is an axis, and "s[1]" an element.
  QString text(const std::vector<onnxscope::Place>& places) const {
    QStringList list;
    for (const auto& place : places) {
      const QString form = place.part == onnxscope::Place::Part::Axis ? "%1:%2" : "%1[%2]";
      list << form.arg(QString::fromStdString(model->value(place.value).name)).arg(place.index);
    }
    return list.join(' ');
  }

  onnxscope::ModelPtr model;
  onnxscope::ShapesPtr shapes;
};

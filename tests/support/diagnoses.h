#pragma once

#include <QStringList>

#include <random>

#include "core/base/text.h"
#include "core/diagnose/analysis.h"
#include "core/model/model.h"

namespace onnxscope {

// The whole set, in order: "error baked-size at heads; note unused-weight". A node with no name goes by its output.
inline QString summaryOf(const Model& model, const Diagnostics& diagnostics) {
  std::vector<std::string> lines;
  for (const Diagnostic& found : diagnostics) {
    std::string& line = lines.emplace_back(fmt::format("{} {}", severityName(found.severity), found.code));
    if (!found.node) continue;
    const Node& node = model.node(found.node);
    line += " at " + (node.name.empty() ? model.value(node.output(0)).name : node.name);
  }
  return QString::fromStdString(joined(lines, "; "));
}

// From "x=3x8 mask=3": each input gets seeded values of its declared type, floats in -1 to 1 and integers 0 or 1.
inline FeedPlan feedsOfShapes(const Model& model, const QString& shapes) {
  FeedPlan plan;
  std::mt19937 random(1);
  for (const QString& feed : shapes.split(' ', Qt::SkipEmptyParts)) {
    const std::string name = feed.section('=', 0, 0).toStdString();
    Dims dims;
    for (const QString& size : feed.section('=', 1).split('x', Qt::SkipEmptyParts)) dims.push_back(size.toLongLong());
    const ElementType type = model.value(model.findValue(name)).declared.element;
    std::vector<float> values(elementCount(dims).value());
    for (float& value : values)
      value = isFloating(type) ? static_cast<float>(random() % 2001) / 1000 - 1 : static_cast<float>(random() % 2);
    plan.given[name] = Tensor::of(dims, values).cast(type).value();
  }
  return plan;
}

}  // namespace onnxscope

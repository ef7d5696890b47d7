#include "app/canvas/tooltips.h"

#include <fmt/core.h>

#include "core/base/text.h"

namespace onnxscope::canvas {
namespace {

using layout::BoxKind;
using layout::Row;
using Lines = std::vector<std::string>;

void addAliases(Lines& lines, const Shapes& shapes, std::string_view shortened) {
  for (std::string& alias : layout::aliasesIn(shapes, shortened)) lines.push_back(std::move(alias));
}

Lines valueLines(const layout::Scene& scene, const Emphasis& emphasis, ValueId value) {
  const Shapes& shapes = *scene.structure->shapes;
  const ValueShape& known = shapes.of(value);
  Lines lines{scene.model().value(value).name, std::string(typeName(known.element)) + " " + shapeText(known)};
  if (const std::string sizes = sizesText(scene, emphasis, value); !sizes.empty()) {
    lines.push_back((emphasis.marks.observedShapes.contains(value) ? "In the run: " : "With these inputs: ") + sizes);
  }
  addAliases(lines, shapes, layout::typeAndShapeText(shapes, value));
  if (known.declared) lines.emplace_back("This rests on a shape stored in the file.");
  if (const std::string why = shapes.whyUnknown(value); !why.empty()) lines.push_back("Unknown: " + why);
  return lines;
}

Lines rowLines(const layout::Scene& scene, const Emphasis& emphasis, const Row& row) {
  Lines lines = row.values.size() == 1 ? valueLines(scene, emphasis, row.values.front()) : Lines{};
  lines.insert(lines.begin(), row.name + " " + row.text);
  addAliases(lines, *scene.structure->shapes, row.text);
  if (row.action == Row::Action::Unfold) lines.emplace_back("Click + to see how it is computed.");
  if (row.action == Row::Action::Fold) lines.emplace_back("Click − to fold its computation away.");
  if (row.action == Row::Action::Enter) lines.emplace_back("Click to open it.");
  return lines;
}

Lines boxLines(const layout::Scene& scene, const Emphasis& emphasis, const layout::Hit& hit) {
  const layout::Box& box = scene.diagram.boxes[hit.box];
  if (hit.row >= 0) return rowLines(scene, emphasis, box.rows[hit.row]);
  if (box.node) return {box.title, scene.model().displayName(box.node)};
  if (box.values.size() == 1) return valueLines(scene, emphasis, box.values.front());
  if (box.isTerminal()) {
    Lines names;
    for (const ValueId value : box.values) names.push_back(scene.model().value(value).name);
    return {listed(names), "Open their module to see each of them."};
  }
  if (box.kind == BoxKind::Frame && !hit.onTitle) return {};
  return {box.title, layout::moduleCaption(scene.structure->modules[box.module]),
          box.kind == BoxKind::Frame ? "Double-click to collapse it." : "Double-click to open it."};
}

void addHiddenChanges(Lines& lines, const BoxChanges& changes) {
  std::vector<std::string> counts;
  for (const auto& [change, count] : changes.hidden) counts.push_back(fmt::format("{} {}", count, lookOf(change).word));
  if (!counts.empty()) lines.push_back("Inside it: " + joined(counts));
}

}  // namespace

std::string toolTipText(const layout::Scene& scene, const Emphasis& emphasis, const Overlay& overlay,
                        const layout::Hit& hit) {
  Lines lines;
  if (hit.outlet >= 0) {
    const ValueId value = scene.diagram.outlets[hit.outlet].value;
    lines = value ? valueLines(scene, emphasis, value) : Lines{"Open either module to see each of these tensors."};
    const auto kind = hit.tag >= 0 ? scene.placement->tags[hit.tag].kind : layout::Tag::Kind::Label;
    if (kind == layout::Tag::Kind::ToUses) lines.emplace_back("Click to go to where it is used.");
    if (kind == layout::Tag::Kind::FromSource) lines.emplace_back("Click to go to where it comes from.");
  } else if (hit.box >= 0) {
    lines = boxLines(scene, emphasis, hit);
    if (overlay.changes.contains(hit.box)) addHiddenChanges(lines, overlay.changes.at(hit.box));
  }
  for (std::string& line : lines) line = printable(line);
  return joined(lines, "\n");
}

}  // namespace onnxscope::canvas

#include "app/canvas/tooltips.h"

#include <fmt/core.h>

#include "core/base/text.h"
#include "core/layout/modules/layers.h"

namespace onnxscope::canvas {
namespace {

using layout::BoxKind;
using layout::Row;
using Lines = std::vector<std::string>;

constexpr size_t mostOperatorsListed = 12;

void addShortNames(Lines& lines, const layout::ShortNames& names, const ValueShape& known) {
  std::set<int> entries;
  for (const auto* sizes : {&known.shape, &known.elements}) {
    for (size_t index = 0; *sizes && index < (*sizes)->size(); ++index)
      names.addEntries((**sizes)[index].expr, entries);
  }
  for (const int entry : entries) lines.push_back(names.legend()[entry].name + " = " + names.legend()[entry].meaning);
}

Lines valueLines(const layout::Scene& scene, const Emphasis& emphasis, ValueId value) {
  const Shapes& shapes = *scene.structure->shapes;
  const ValueShape& known = shapes.of(value);
  Lines lines{scene.model().value(value).name, std::string(typeName(known.element)) + " " + shapeText(known)};
  if (const std::string sizes = sizesText(scene, emphasis, value); !sizes.empty()) {
    lines.push_back((emphasis.marks.observedShapes.contains(value) ? "In the run: " : "With these inputs: ") + sizes);
  }
  addShortNames(lines, scene.structure->names, known);
  if (known.declared) lines.emplace_back("This rests on a shape stored in the file.");
  if (const std::string why = shapes.whyUnknown(value); !why.empty()) lines.push_back("Unknown: " + why);
  return lines;
}

Lines rowLines(const layout::Scene& scene, const Emphasis& emphasis, const Row& row) {
  Lines lines = row.values.size() == 1 ? valueLines(scene, emphasis, row.values.front()) : Lines{};
  if (row.action == Row::Action::ToEdge) return {"Click − to draw it as a mark on its edge again."};
  lines.insert(lines.begin(), row.name.empty() ? row.text : row.name + " " + row.text);
  if (row.action == Row::Action::Unfold) lines.emplace_back("Click + to see how it is computed.");
  if (row.action == Row::Action::Fold) lines.emplace_back("Click − to fold its computation away.");
  if (row.action == Row::Action::Enter) lines.emplace_back("Click to open it.");
  return lines;
}

Lines layerLines(const layout::Structure& structure, int layer) {
  const layout::Module& module = structure.modules[layer];
  return {module.name, module.differs
                           ? "It differs from most layers: " + layout::layerDifference(structure, layer) + "."
                           : "It has the operators, attributes and shapes of most layers."};
}

Lines moduleLines(const layout::Scene& scene, const layout::Hit& hit) {
  const layout::Box& box = scene.diagram.boxes[hit.box];
  const layout::Structure& structure = *scene.structure;
  if (hit.layer >= 0) return layerLines(structure, structure.layersOf(box.stack)[hit.layer]);
  if (box.kind == BoxKind::Layers) return {box.title, "Double-click to show the nearest of these layers."};
  if (box.kind == BoxKind::Frame && !hit.onTitle) return {};
  const layout::Module& module = structure.modules[box.module];
  Lines lines = box.hasPicker() ? layerLines(structure, box.module) : Lines{box.title};
  if (!module.caption.empty()) lines.push_back(module.caption);
  if (module.kind == layout::ModuleKind::Idiom) {
    Lines operators;
    for (const layout::Member member : module.members) operators.push_back(scene.model().node(member.node).opType);
    lines.push_back(listed(operators, "and", mostOperatorsListed));
  } else {
    lines.push_back(layout::moduleCaption(structure, box.module));
  }
  lines.emplace_back(box.kind == BoxKind::Frame ? "Double-click to collapse it." : "Double-click to open it.");
  return lines;
}

void addConversions(Lines& lines, const Model& model, const layout::Outlet& outlet) {
  for (const NodeId node : outlet.conversions) lines.push_back(model.node(node).opType + " " + model.displayName(node));
  if (!outlet.mark.empty()) lines.emplace_back("Click the mark to see its nodes.");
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
  return moduleLines(scene, hit);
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
    addConversions(lines, scene.model(), scene.diagram.outlets[hit.outlet]);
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

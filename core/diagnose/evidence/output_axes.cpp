#include "core/diagnose/evidence/output_axes.h"

#include <algorithm>

#include "core/passes/axis_role.h"
#include "core/passes/stored_shapes.h"
#include "core/shapes/equations.h"
#include "core/symbolic/algebra.h"

namespace onnxscope {
namespace {

// Unlike a size that is cut off at some length.
bool keepsGrowing(const Expr& size, const std::string& symbol, const Sizes& sizes) {
  const auto at = [&](int64_t length) { return substitute(size, Sizes{{symbol, length}}).evaluate(sizes); };
  const auto large = at(int64_t{1} << 16);
  return large && at(int64_t{1} << 24) > large;
}

// The number of features or classes, which a weight or a fixed axis of an input gives.
bool isWidthOfLayer(const Examination& exam, Place axis) {
  return sizeAt(exam.symbolic, axis).constant() > 1 &&
         std::ranges::all_of(exam.symbolic.sources(axis), [&](Place source) {
           // A list of indices is as long as the sequence that it was traced on.
           const bool isIndices =
               exam.model.storedData(source.value) && exam.symbolic.of(source.value).element == ElementType::Int64;
           return source.part == Place::Part::Axis && !isIndices &&
                  (exam.model.storedData(source.value) || exam.model.isGraphInput(source.value));
         });
}

// The first node to give that size. Later ones may pad the axis and trim it again.
NodeId nodeThatSizes(const Examination& exam, Place axis) {
  const Expr size = sizeAt(exam.symbolic, axis);
  const auto hasSize = [&](ValueId id) {
    const auto& shape = exam.symbolic.of(id).shape;
    return shape && !exam.model.storedData(id) && std::ranges::count(*shape, size, &Dim::expr) > 0;
  };
  NodeId first;
  for (const Place place : exam.symbolic.trail(axis)) {
    const NodeId node = exam.model.producer(place.value);
    if (!node || place.part != Place::Part::Axis || sizeAt(exam.symbolic, place) != size) continue;
    if (std::ranges::none_of(exam.model.node(node).inputs, hasSize)) first = node;
  }
  return first;
}

std::string misdeclaredText(const Examination& exam, const MisdeclaredAxis& wrong) {
  return fmt::format("{} is declared {}, but is {}", axisText(exam.model, wrong.axis), wrong.symbol->name,
                     exam.symbolic.shortText(sizeAt(exam.symbolic, wrong.axis)));
}

Diagnostic described(const Examination& exam, const MisdeclaredAxis& wrong) {
  const Model& model = exam.model;
  const Symbol& symbol = *wrong.symbol;
  Diagnostic found{.code = codes::outputShape,
                   .severity = Severity::Warning,
                   .message = misdeclaredText(exam, wrong),
                   .node = nodeThatSizes(exam, wrong.axis),
                   .value = wrong.axis.value};
  if (found.node) {
    found.causes.push_back(nodeCause(model, found.node, nodeText(model, found.node) + " gives it that size"));
    const ValueId sizes = model.node(found.node).input(1);
    if (sizes && model.storedData(sizes) && isInteger(exam.symbolic.of(sizes).element) &&
        exam.symbolic.of(sizes).elements) {
      found.causes.push_back(valueCause(model, sizes, model.value(sizes).name + " holds its numbers"));
    }
  }
  found.causes.push_back(
      symbolCause(symbol, fmt::format("{} is the size of {}", symbol.name, axisText(model, symbol.axes.front()))));
  return found;
}

Edit relabelling(std::set<Place> axes) {
  const char* title = axes.size() == 1 ? "Declare the size that the axis has" : "Declare the sizes that the axes have";
  Edit edit = correctStoredShapes(std::move(axes));
  edit.title = title;
  return edit;
}

}  // namespace

bool isOnlyMislabelled(const Examination& exam, const MisdeclaredAxis& wrong, const Sizes& sizes) {
  const Expr size = sizeAt(exam.symbolic, wrong.axis);
  const std::string& identifier = wrong.symbol->identifier;
  const bool mayBeRows = wrong.axis.index == 0 && roleOf(*wrong.symbol) != AxisRole::Other;
  if (!mayBeRows) return keepsGrowing(size, identifier, sizes) || isWidthOfLayer(exam, wrong.axis);
  // Several rows for each one are what x.view(-1, n) makes of an input that is larger than its layer expects.
  return !exactQuotient(size, Expr::symbol(identifier)).isKnown() && keepsGrowing(size, identifier, sizes);
}

Diagnostic mislabelledOutputs(const Examination& exam, const std::vector<MisdeclaredAxis>& wrongAxes) {
  Diagnostic found = described(exam, wrongAxes.front());
  std::set<Place> axes;
  for (const MisdeclaredAxis& wrong : wrongAxes) {
    if (!axes.empty()) found.details.push_back(misdeclaredText(exam, wrong));
    axes.insert(wrong.axis);
    found.misdeclared.push_back(wrong.axis.value);
  }
  found.details = shortened(std::move(found.details), 3);
  found.details.emplace_back("only the name is wrong, but code that sizes a buffer by it goes wrong too");
  found.advice.emplace_back("in the export, give an output's axis an input's name only if the two are equal");
  found.fixes.push_back(Fix::certain(relabelling(std::move(axes))));
  return found;
}

Diagnostic wrongOutputSize(const Examination& exam, const MisdeclaredAxis& wrong) {
  Diagnostic found = described(exam, wrong);
  if (wrong.showsOnFeeds) {
    found.severity = Severity::Error;
    found.details.push_back(fmt::format(
        "{} is {}, although {}", exam.model.value(found.value).name, shapeText(exam.shapes().of(found.value)),
        sizesText(exam.model, exam.symbolic, {wrong.symbol->identifier}, exam.feedShapes.sizes)));
  }
  found.advice.emplace_back("if the output is meant to be so, give its axis a name of its own in the export");
  found.fixes.push_back(
      Fix::guess(relabelling({wrong.axis}), "the graph computes the right output, and only its declaration is wrong"));
  return found;
}

}  // namespace onnxscope

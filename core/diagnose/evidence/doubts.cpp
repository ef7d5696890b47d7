// A traced file shows what the program does at one size. The program may have computed anything with that size, and the
// exporter may have folded the result into a weight or dropped it, as it does a division by 1. No search can rule that
// out. So a repair is certain only where a law gives the values at other sizes: no node works across the axis, and
// either the axis is a batch, whose rows do not know how many they are, or no stored number meets the data.

#include "core/diagnose/evidence/doubts.h"

#include <algorithm>

#include "core/model/operator_kinds.h"
#include "core/passes/axis_role.h"
#include "core/passes/mixing.h"

namespace onnxscope {
namespace {

// Each is a walk over the model.
constexpr size_t mostSymbols = 64;

bool isBatch(const Shapes& shapes, const Symbol& symbol, const Tracing& tracing, NamedBy namedBy) {
  const AxisRole role = roleOf(symbol);
  if (namedBy == NamedBy::File && role != AxisRole::Leading) return role == AxisRole::Batch;
  const auto isOtherBatch = [&](const Symbol& other) { return &other != &symbol && roleOf(other) == AxisRole::Batch; };
  return leads(symbol) && Expr::symbol(symbol.identifier).evaluate(tracing.sizes) == 1 &&
         std::ranges::none_of(shapes.symbols(), isOtherBatch);
}

bool holdsNumbers(const Model& model, const Shapes& shapes, ValueId id) {
  return id && (model.constant(id) || shapes.of(id).elements);
}

// Whether numbers that are not fed reach the node's data, rather than only give it a shape.
bool computesWithNumbers(const Model& model, const Shapes& shapes, const Node& node) {
  const ValueShape& result = shapes.of(node.output(0));
  if (node.is("Constant") || (isInteger(result.element) && result.elements)) return false;
  const auto isStored = [&](ValueId id) { return holdsNumbers(model, shapes, id); };
  if (isAmong(node, " Expand Reshape Split Squeeze Unsqueeze ")) return isStored(node.input(0));
  return std::ranges::any_of(node.inputs, isStored) ||
         std::ranges::any_of(node.attributes, [](const Attribute& attribute) { return !attribute.floats.empty(); });
}

bool hasNumbers(const Model& model, const Shapes& shapes) {
  return std::ranges::any_of(model.mainGraph().outputs, [&](ValueId id) { return holdsNumbers(model, shapes, id); }) ||
         std::ranges::any_of(model.allNodes(),
                             [&](NodeId id) { return computesWithNumbers(model, shapes, model.node(id)); });
}

bool everyOutputHas(const Model& model, const Shapes& shapes, const Symbol& symbol) {
  return std::ranges::all_of(model.mainGraph().outputs, [&](ValueId id) {
    const auto& axes = shapes.of(id).shape;
    return axes && std::ranges::count(*axes, Expr::symbol(symbol.identifier), &Dim::expr) == 1;
  });
}

// Empty if the file determines the values at every size.
std::string whyUndetermined(const Examination& exam, const Unbaking& unbaking, const Tracing& tracing,
                            NamedBy namedBy) {
  if (unbaking.freed.size() > mostSymbols) return "too many axes change to check each";
  const Model& repaired = *unbaking.model;
  const ShapesPtr shapes = exam.infer(repaired);
  const bool couldHideSize = hasNumbers(repaired, *shapes);
  for (const std::string& identifier : unbaking.freed) {
    const Symbol& symbol = *shapes->findSymbol(identifier);
    const std::string name =
        namedBy == NamedBy::File ? symbolText(repaired, symbol) : axisText(repaired, symbol.axes[0]);
    if (couldHideSize && !isBatch(*shapes, symbol, tracing, namedBy)) {
      return fmt::format("the export may also have folded the size of {} into a weight or a constant", name);
    }
    if (const NodeId node = nodeMixingAlong(repaired, *shapes, symbol)) {
      return fmt::format("{} may work across {}, and the file shows how for one size only", nodeText(repaired, node),
                         name);
    }
    if (namedBy == NamedBy::Repair && !everyOutputHas(repaired, *shapes, symbol)) {
      return fmt::format("an output has no axis of its own for {}", name);
    }
  }
  return {};
}

std::vector<std::string> constantLines(const Model& model, const std::vector<DoubtfulConstant>& constants) {
  std::vector<std::string> lines;
  std::set<std::pair<ValueId, NodeId>> seen;
  for (const auto& [node, holder, number, meaning] : constants) {
    if (!seen.emplace(holder, holder ? NodeId{} : node).second) continue;
    lines.push_back(fmt::format("{}{} in {} may have been computed from {}, and the fix leaves it as it is",
                                holder ? model.value(holder).name : "an attribute",
                                number ? fmt::format(" = {:.6g}", *number) : "", nodeText(model, node), meaning));
  }
  return shortened(std::move(lines), 3);
}

}  // namespace

std::vector<std::string> doubtsAbout(const Examination& exam, const Unbaking& unbaking, const Tracing& tracing,
                                     NamedBy namedBy) {
  if (!unbaking.doubts.empty()) return constantLines(exam.model, unbaking.doubts);
  const std::string reason = unbaking.hasOneReading ? whyUndetermined(exam, unbaking, tracing, namedBy)
                                                    : "a baked number could be meant in more than one way";
  if (reason.empty()) return {};
  return {"the fix is a guess: " + reason};
}

}  // namespace onnxscope

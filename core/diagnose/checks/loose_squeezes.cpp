#include <algorithm>

#include "core/diagnose/checks/checks.h"
#include "core/passes/repairs/repairs.h"

namespace onnxscope {
namespace {

bool hasWrongRank(const Model& model, const Shapes& shapes, ValueId output) {
  const auto& declared = model.value(output).declared.shape;
  return declared && shapes.of(output).shape && declared->size() != shapes.of(output).shape->size();
}

}  // namespace

// x.squeeze() drops every axis of size 1, and so also a dynamic one that happens to be 1.
void checkLooseSqueezes(Examination& exam) {
  if (!exam.concrete) return;
  const Model& model = exam.model;
  std::map<NodeId, std::vector<int64_t>> fixedOnes;
  Diagnostic found{.code = codes::looseSqueeze};
  for (const NodeId id : model.allNodes()) {
    const Node& node = model.node(id);
    if (!node.is("Squeeze") || !node.input(0) || node.input(1) || node.attribute("axes")) continue;
    const auto& axes = exam.symbolic.of(node.input(0)).shape;
    const auto dims = exam.concrete->of(node.input(0)).dims();
    if (!axes || !dims || axes->size() != dims->size()) continue;
    std::vector<int64_t>& ones = fixedOnes[id];
    for (int axis = 0; axis < std::ssize(*dims); ++axis) {
      const Expr& size = (*axes)[axis].expr;
      if (size.constant() == 1) ones.push_back(axis);
      if (size.constant() || (*dims)[axis] != 1 || !found.causes.empty()) continue;
      found.causes.push_back(
          nodeCause(model, id, fmt::format("{} names no axes, so it also drops axis {}", nodeText(model, id), axis)));
      const Symbol* symbol = size.asSymbol() ? exam.symbolic.findSymbol(*size.asSymbol()) : nullptr;
      if (symbol) found.causes.push_back(symbolCause(*symbol, symbolText(model, *symbol) + " is 1"));
    }
  }
  const auto& outputs = model.mainGraph().outputs;
  const auto output =
      std::ranges::find_if(outputs, [&](ValueId id) { return hasWrongRank(model, *exam.concrete, id); });
  if (found.causes.empty() || (exam.openConflicts().empty() && output == outputs.end())) return;

  const Edit edit = nameSqueezedAxes(fixedOnes);
  const auto repaired = edit.apply(exam.snapshot);
  if (!repaired) return;
  const ShapesPtr after = exam.inferOnFeeds(**repaired);
  if (after->conflicts().size() > exam.concrete->conflicts().size()) return;
  if (const auto gone = exam.explainConflictsGoneFrom(*after); !gone.empty()) {
    exam.describe(*gone.front(), found);
  } else if (output != outputs.end() && !hasWrongRank(model, *after, *output)) {
    found.node = found.causes.front().node;
    found.value = *output;
    found.message = fmt::format("the output {} is {}, but is declared {}", model.value(*output).name,
                                shapeText(exam.concrete->of(*output)), declaredTypeText(model.value(*output).declared));
  } else {
    return;
  }
  exam.explainedOutputs.insert(outputs.begin(), outputs.end());
  found.advice.push_back(squeezeAdvice(exam.model));
  Fix& fix = found.fixes.emplace_back(Fix::guess(edit, "the program never meant to drop a dynamic axis"));
  for (const ValueId id : outputs) {
    if (!hasWrongRank(model, *after, id)) continue;
    fix.objections.push_back(fmt::format("the output {} is declared without it", model.value(id).name));
  }
  fix.objections = shortened(fix.objections, 3);
  exam.report(std::move(found));
}

}  // namespace onnxscope

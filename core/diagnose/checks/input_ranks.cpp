#include "core/base/text.h"
#include "core/diagnose/checks/checks.h"
#include "core/passes/repairs/repairs.h"

namespace onnxscope {

void checkInputRanks(Examination& exam) {
  if (!exam.runtime.needsInputRanks) return;
  const Model& model = exam.model;
  Diagnostic found{.code = codes::unknownRank};
  std::map<ValueId, DeclaredType> types;
  std::vector<std::string> ranks;
  bool areFed = true;
  for (const ValueId id : model.feedInputs()) {
    const Value& input = model.value(id);
    if (input.declared.kind != ValueKind::Tensor || input.declared.shape) continue;
    if (!found.value) found.value = id;
    found.causes.push_back(
        valueCause(model, id, fmt::format("the file does not say how many axes {} has", input.name)));
    const auto dims = exam.feedShapes.inputs.find(id);
    if (dims == exam.feedShapes.inputs.end()) continue;
    areFed &= exam.plan.given.contains(input.name) || exam.plan.shapes.contains(input.name);
    (types[id] = input.declared).shape.emplace(dims->second.size());
    ranks.push_back(fmt::format("{} with {}", input.name, counted(std::ssize(dims->second), "axis", "axes")));
  }
  if (!found.value) return;
  found.message = fmt::format("{} refuses an input of unknown rank", exam.runtime.name);
  found.causes.resize(std::min<size_t>(found.causes.size(), 3));
  found.advice.emplace_back("give each input a shape in the export; its sizes may stay open");
  if (!types.empty()) {
    found.fixes.push_back(Fix::certainIf(areFed, declareTypes("Declare " + listed(ranks, "and", 3), types),
                                         "the inputs have the ranks that their first readers suggest"));
  }
  exam.report(std::move(found));
}

}  // namespace onnxscope

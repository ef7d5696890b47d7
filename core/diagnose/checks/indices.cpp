#include "core/diagnose/checks/checks.h"
#include "core/diagnose/node_faults.h"
#include "core/ops/conversions.h"
#include "core/ops/ops.h"

namespace onnxscope {
namespace {

void checkLookup(Examination& exam, const Node& node, const Tensor& indices) {
  const auto table = node.input(0) ? exam.shapes().of(node.input(0)).dims() : std::nullopt;
  if (!table) return;
  if (indicesFit(node, *table, indices)) return;
  exam.explainedNodes.insert(node.id);
  exam.report(codes::indexOutOfRange, Severity::Error,
              [&] { return *indexFault(exam.model, node.id, *table, indices); });
}

}  // namespace

// Follows each feed of integers through the nodes that only move its values, to the tables that it is looked up in.
void checkIndices(Examination& exam) {
  const Model& model = exam.model;
  for (const ValueId input : model.feedInputs()) {
    const auto given = exam.plan.given.find(model.value(input).name);
    if (given == exam.plan.given.end() || !given->second.isTensor() || !isInteger(given->second.tensor.type()))
      continue;
    const Tensor& indices = given->second.tensor;
    std::set<std::pair<std::optional<Dims>, std::optional<int64_t>>> tables;
    std::unordered_set<ValueId> seen{input};
    for (std::vector<ValueId> pending{input}; !pending.empty();) {
      const ValueId id = pending.back();
      pending.pop_back();
      for (const auto [reader, slot] : model.uses(id)) {
        const Node& node = model.node(reader);
        const bool widens = ops::castTarget(node) == ElementType::Int64;
        if (slot == 0 && (ops::has(node, ops::Rearranges) || widens) && node.output(0) &&
            seen.insert(node.output(0)).second) {
          pending.push_back(node.output(0));
        }
        // In a subgraph it may never run.
        const bool looksUp = slot == 1 && node.input(0) && node.graph == model.mainGraph().id &&
                             (node.is("Gather") || node.is("GatherElements"));
        if (looksUp && tables.emplace(exam.shapes().of(node.input(0)).dims(), node.intAttribute("axis")).second) {
          checkLookup(exam, node, indices);
        }
      }
    }
  }
}

}  // namespace onnxscope

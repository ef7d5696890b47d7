#include <algorithm>

#include "core/diagnose/checks/checks.h"
#include "core/diagnose/node_faults.h"

namespace onnxscope {

void checkEmptyAxes(Examination& exam) {
  Sizes zeros = exam.feedShapes.sizes;
  std::erase_if(zeros, [](const auto& symbol) { return symbol.second != 0; });
  if (!exam.concrete || zeros.empty() || exam.openConflicts().empty()) return;
  const std::map<NodeId, int> reshapes = reshapesOfEmpty(exam.model, exam.symbolic, zeros);
  if (reshapes.empty()) return;
  std::vector<NodeId> nodes;
  for (const auto& [node, element] : reshapes) nodes.push_back(node);

  const Conflict& first = *exam.openConflicts().front();
  const auto [node, element] = reshapes.contains(first.node) ? *reshapes.find(first.node) : *reshapes.begin();
  Diagnostic found = emptyAxisFault(exam.model, exam.symbolic, node, element, nodes);
  const auto repaired = found.fixes.front().edit.apply(exam.snapshot);
  // A repair that converts the opset gives other ids, and one that fails tells nothing: judge by the nodes alone then.
  const bool isComparable = repaired && (*repaired)->opset() == exam.model.opset();
  if (isComparable ? exam.explainConflictsGoneFrom(*exam.inferOnFeeds(**repaired)).empty() : first.node != node) return;
  if (!repaired) found.fixes.clear();
  exam.explainedNodes.insert(nodes.begin(), nodes.end());
  found.details = {first.message};
  if (first.node != node) {
    found.causes.insert(
        found.causes.begin(),
        nodeCause(exam.model, node, fmt::format("at {}, {}", nodeText(exam.model, node), found.message)));
    found.message = "an empty tensor reaches it with the wrong shape";
    found.node = first.node;
  }
  if (!first.certain && first.node != exam.focus) found.severity = Severity::Warning;
  exam.report(std::move(found));
}

}  // namespace onnxscope

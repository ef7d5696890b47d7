#include <algorithm>

#include "core/base/text.h"
#include "core/diagnose/evidence/lookalikes.h"
#include "core/diagnose/exporter.h"
#include "core/diagnose/silent/checks.h"
#include "core/diagnose/silent/queries.h"
#include "core/passes/repairs/silent_faults.h"
#include "core/tensor/statistics.h"

namespace onnxscope::silent {
namespace {

// Before opset 14, a BatchNormalization trains if it has the outputs for that.
bool isInTrainingMode(const Model& model, const Node& node) {
  if (!node.input(0) || !node.output(0)) return false;
  if (node.is("Dropout")) return fixedNumber(model, node.input(2)) == 1 && fixedNumber(model, node.input(1)) != 0;
  if (!node.is("BatchNormalization")) return false;
  return model.opsetOf(node) >= 14 ? node.intAttribute("training_mode").value_or(0) != 0
                                   : static_cast<bool>(node.output(1));
}

// A graph that uses the new statistics, or the mask of what was dropped, is there to train.
bool isThereToTrain(const Model& model, const Node& node) {
  return std::any_of(node.outputs.begin() + 1, node.outputs.end(),
                     [&](ValueId id) { return id && !isUnread(model, id); });
}

bool holdsOnly(const Model& model, ValueId value, double number) {
  const WeightPtr weight = model.constant(value);
  const auto tensor = weight ? weight->read() : fail("no constant");
  if (!tensor) return false;
  const Statistics statistics = statisticsOf(*tensor);
  return statistics.min == number && statistics.max == number;
}

Cause trainingCause(const Model& model, const Node& node) {
  const char* effect = node.is("Dropout") ? "zeroes elements at random in every run"
                                          : "normalises by the statistics of each batch, and ignores the stored ones";
  return nodeCause(model, node.id, fmt::format("{} {}", nodeText(model, node.id), effect));
}

}  // namespace

void checkTrainingMode(Examination& exam) {
  const Model& model = exam.model;
  std::vector<NodeId> nodes;
  for (const NodeId id : model.allNodes()) {
    const Node& node = model.node(id);
    if (!isInTrainingMode(model, node) || exam.explainedNodes.contains(id)) continue;
    if (isThereToTrain(model, node)) return;
    nodes.push_back(id);
  }
  if (nodes.empty()) return;

  const Node& first = model.node(nodes.front());
  Diagnostic found{.code = codes::trainingMode,
                   .severity = Severity::Warning,
                   .message = "the model was exported in training mode",
                   .node = first.id,
                   .causes = {trainingCause(model, first)},
                   .advice = {exporterOf(model) == Exporter::Tf2onnx
                                  ? "call the model with training=False in the export"
                                  : "switch the model to evaluation mode before the export, as model.eval() does"}};
  const auto other = std::ranges::find_if(nodes, [&](NodeId id) { return model.node(id).opType != first.opType; });
  if (other != nodes.end()) found.causes.push_back(trainingCause(model, model.node(*other)));
  if (nodes.size() > 1) found.details.push_back(fmt::format("{} nodes are in training mode", nodes.size()));
  Fix& fix = found.fixes.emplace_back(
      Fix::guess(switchToEvaluationMode(nodes), "the model is meant to give what it gives in evaluation mode"));
  const auto untrained = std::ranges::find_if(nodes, [&](NodeId id) {
    return holdsOnly(model, model.node(id).input(3), 0) && holdsOnly(model, model.node(id).input(4), 1);
  });
  if (untrained != nodes.end())
    fix.objections.push_back(nodeText(model, *untrained) +
                             " stores a mean of 0 and a variance of 1, as if never trained");
  exam.report(std::move(found));
}

}  // namespace onnxscope::silent

#include "app/services/explain/half_overflow.h"

#include <algorithm>
#include <cmath>
#include <unordered_set>

#include "app/services/common/nan.h"
#include "core/base/text.h"
#include "core/passes/repairs/repairs.h"
#include "core/tensor/statistics.h"

namespace onnxscope::explain {
namespace {

// It leaves room for inputs several times as large.
bool fitsHalfWell(const Datum& value) {
  const Statistics statistics = value.isTensor() ? statisticsOf(value.tensor) : Statistics{};
  return std::max(std::abs(statistics.min), std::abs(statistics.max)) < largestHalf / 16;
}

Edit widening(const std::vector<NodeId>& nodes) {
  return computeIn(fmt::format("Keep {} in float32", counted(std::ssize(nodes), "node")), nodes, ElementType::Float16,
                   ElementType::Float32);
}

std::vector<NodeId> nodesOnHalves(const Investigation& investigation) {
  const Model& model = investigation.model();
  const auto half = [&](ValueId id) { return isHalf(investigation, id); };
  std::vector<NodeId> nodes;
  std::ranges::copy_if(model.allNodes(), std::back_inserter(nodes), [&](NodeId id) {
    return std::ranges::any_of(model.node(id).inputs, half) || std::ranges::any_of(model.node(id).outputs, half);
  });
  return nodes;
}

// From the overflow onwards, for as long as the values of the `wide` model do not fit float16.
std::vector<NodeId> overflowingPart(const Investigation& investigation, NodeId first, const ModelPtr& wide) {
  const Model& model = investigation.model();
  const std::unique_ptr<Stepper> stepper = investigation.newStepper(wide);
  orThrow(stepper->advance({}, investigation.progress));
  std::vector<NodeId> part{first};
  std::unordered_set<NodeId> seen{first};
  for (size_t i = 0; i < part.size(); ++i) {
    const Node& node = model.node(part[i]);
    for (size_t slot = 0; slot < node.outputs.size(); ++slot) {
      if (!isHalf(investigation, node.outputs[slot])) continue;
      const auto value =
          Experiment::optional(stepper->value(wide->node(node.id).outputs[slot], investigation.progress));
      if (value && fitsHalfWell(*value)) continue;
      for (const Use reader : model.uses(node.outputs[slot])) {
        if (seen.insert(reader.node).second) part.push_back(reader.node);
      }
    }
  }
  return part;
}

bool cures(Investigation& investigation, const Edit& edit, const std::string& output) {
  const auto result = investigation.runWith(edit);
  if (!result || result->failure || !result->outputs.contains(output)) return false;
  const Datum& now = result->outputs.at(output);
  return holdsNan(investigation.run.result.outputs.at(output)) ? !holdsNan(now) : isFinite(now);
}

}  // namespace

bool isHalf(const Investigation& investigation, ValueId id) {
  return id && investigation.analysis().symbolic->of(id).element == ElementType::Float16;
}

void offerFloat32(Investigation& investigation, NodeId first, const std::string& output, Diagnostic& found) {
  const std::vector<NodeId> all = nodesOnHalves(investigation);
  const auto wide = widening(all).apply(investigation.analysis().model);
  if (!wide) return;
  for (const std::vector<NodeId>& nodes : {overflowingPart(investigation, first, *wide), all}) {
    const Edit edit = widening(nodes);
    if (!cures(investigation, edit, output)) continue;
    found.fixes.push_back(Fix::guess(edit, "no other node overflows on other feeds, and that the rounding may change"));
    std::vector<std::string> names;
    for (const NodeId id : nodes) names.push_back(investigation.model().displayName(id));
    found.advice.push_back(
        fmt::format("when converting to float16, leave out {} (node_block_list)", listed(names, "and", 4)));
    return;
  }
}

}  // namespace onnxscope::explain

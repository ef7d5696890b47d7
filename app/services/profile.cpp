#include "app/services/profile.h"

#include <algorithm>

#include "app/services/modules.h"
#include "core/base/text.h"
#include "core/cost/module_cost.h"

namespace onnxscope {
namespace {

void sortRows(std::vector<ProfileRow>& rows) { std::ranges::stable_sort(rows, std::greater(), &ProfileRow::seconds); }

// The rows of nodes come slowest first.
std::vector<ProfileRow> rowsByOperator(const Model& model, const std::vector<ProfileRow>& nodes) {
  std::map<std::string, std::pair<ProfileRow, int64_t>> groups;
  for (const ProfileRow& row : nodes) {
    if (!row.node) continue;
    const std::string& name = model.node(row.node).opType;
    auto& [group, count] = groups.try_emplace(name, ProfileRow{.name = name, .node = row.node}, 0).first->second;
    group.seconds += row.seconds;
    ++count;
  }
  std::vector<ProfileRow> rows;
  for (auto& [name, group] : groups) {
    group.first.detail = counted(group.second, "node");
    rows.push_back(std::move(group.first));
  }
  sortRows(rows);
  return rows;
}

std::vector<ProfileRow> rowsByModule(const layout::Structure& structure, const std::vector<double>& secondsByNode,
                                     bool mergesLayers) {
  const std::vector<double> seconds = sumByModule(structure, secondsByNode);
  std::vector<ProfileRow> rows;
  for (const ModuleFamily& family : moduleFamilies(structure, mergesLayers)) {
    ProfileRow row{
        .name = family.name, .detail = family.detail, .module = structure.modules[family.modules.front()].key};
    for (const int module : family.modules) row.seconds += seconds[module];
    if (row.seconds > 0) rows.push_back(std::move(row));
  }
  sortRows(rows);
  return rows;
}

std::string fusedText(const std::vector<std::string>& operators) {
  return operators.size() <= 2 ? joined(operators, " + ") : counted(std::ssize(operators), "node");
}

void addNodeRows(const Model& model, const std::vector<KernelTime>& kernels, Profile& profile) {
  std::map<NodeId, double> seconds;
  std::map<NodeId, std::vector<std::string>> fusedOperators;
  for (const KernelTime& kernel : kernels) {
    profile.kernelSeconds += kernel.seconds;
    if (kernel.nodes.empty()) {
      profile.nodes.push_back({kernel.name, kernel.opType + ", added by the runtime", kernel.seconds});
      continue;
    }
    const NodeId lead = kernel.nodes.front();
    profile.attributedSeconds += kernel.seconds;
    seconds[lead] += kernel.seconds;
    for (const NodeId other : kernel.nodes)
      if (other != lead && profile.fusedInto.emplace(other, lead).second)
        fusedOperators[lead].push_back(model.node(other).opType);
  }
  profile.secondsByNode.resize(model.nodeSlots());
  for (const auto& [id, time] : seconds) {
    profile.secondsByNode[id.index] = time;
    const std::string fused = fusedOperators.contains(id) ? " + " + fusedText(fusedOperators[id]) : "";
    profile.nodes.push_back({model.displayName(id), model.node(id).opType + fused, time, id});
    profile.fusedInto.erase(id);
  }
  sortRows(profile.nodes);
}

}  // namespace

Profile summariseProfile(const ModelPtr& model, const ShapesPtr& shapes, const RunResult& run) {
  Profile profile{.runSeconds = run.runSeconds, .isByNode = run.isProfiledByNode};
  addNodeRows(*model, run.profile, profile);
  profile.operators = rowsByOperator(*model, profile.nodes);
  const layout::StructurePtr structure = layout::findStructure(model, shapes);
  profile.modules = rowsByModule(*structure, profile.secondsByNode, false);
  profile.families = rowsByModule(*structure, profile.secondsByNode, true);
  return profile;
}

std::string Profile::summary() const {
  if (nodes.empty()) return "The runtime gave no times for this run.";
  if (isByNode) {
    return "The loops are too long for the runtime's profiler, so each node was timed alone, which is slower and not "
           "optimised. Adding to and reading from sequences was not timed.";
  }
  const double whole = std::max(runSeconds, kernelSeconds);
  return fmt::format("The profiled run took {}, {:.1f}% of it in the nodes of the graph{}.", durationText(whole),
                     whole > 0 ? 100 * attributedSeconds / whole : 0,
                     kernelSeconds < 0.9 * whole ? " and the rest between them" : "");
}

}  // namespace onnxscope

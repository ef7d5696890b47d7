#include "app/services/profile.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/layout/structure.h"

namespace onnxscope {
namespace {

void sortRows(std::vector<ProfileRow>& rows) { std::ranges::stable_sort(rows, std::greater(), &ProfileRow::seconds); }

// Sums the rows of nodes, which come slowest first, under each name that `groupsOf` gives.
template <class GroupsOf>
std::vector<ProfileRow> grouped(const std::vector<ProfileRow>& nodes, GroupsOf groupsOf) {
  std::map<std::string, std::pair<ProfileRow, int64_t>> groups;
  for (const ProfileRow& row : nodes) {
    if (!row.node) continue;
    for (const std::string& name : groupsOf(row.node)) {
      auto& [group, count] = groups.try_emplace(name, ProfileRow{.name = name, .node = row.node}, 0).first->second;
      group.seconds += row.seconds;
      ++count;
    }
  }
  std::vector<ProfileRow> rows;
  for (auto& [name, group] : groups) {
    group.first.detail = counted(group.second, "node");
    rows.push_back(std::move(group.first));
  }
  sortRows(rows);
  return rows;
}

// "encoder", "encoder/layer.0" and so on, down to the node's own module.
std::vector<std::string> modulesAround(const layout::Structure& structure, NodeId node) {
  std::vector<std::string> paths;
  for (int at = structure.moduleOfNode[node.index]; at >= 0 && structure.modules[at].parent >= 0;) {
    paths.push_back(structure.modules[at].name);
    at = structure.modules[at].parent;
  }
  std::ranges::reverse(paths);
  for (size_t i = 1; i < paths.size(); ++i) paths[i] = paths[i - 1] + '/' + paths[i];
  return paths;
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
  for (const auto& [id, time] : seconds) {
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
  profile.operators = grouped(profile.nodes, [&](NodeId id) { return std::vector{model->node(id).opType}; });
  const layout::StructurePtr structure = layout::findStructure(model, shapes);
  profile.modules = grouped(profile.nodes, [&](NodeId id) { return modulesAround(*structure, id); });
  return profile;
}

std::string Profile::summary() const {
  if (nodes.empty()) return "The runtime gave no times for this run.";
  if (isByNode) {
    return fmt::format(
        "The run took {}. Its loops are too long for the runtime's profiler, so each node was timed alone, which is "
        "slower "
        "and not optimised. Adding to and reading from sequences was not timed.",
        durationText(runSeconds));
  }
  const double whole = std::max(runSeconds, kernelSeconds);
  return fmt::format("The run took {}, {:.1f}% of it in the nodes of the graph{}.", durationText(whole),
                     whole > 0 ? 100 * attributedSeconds / whole : 0,
                     kernelSeconds < 0.9 * whole ? " and the rest between them" : "");
}

std::string durationText(double seconds) {
  if (seconds >= 0.9995) return fmt::format("{:.2f} s", seconds);
  if (seconds >= 0.9995e-3) return fmt::format("{:.3g} ms", seconds * 1e3);
  return fmt::format("{:.0f} µs", seconds * 1e6);
}

}  // namespace onnxscope

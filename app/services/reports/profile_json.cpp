#include "app/services/reports/profile_json.h"

namespace onnxscope {
namespace {

Json profileRowsJson(const std::vector<ProfileRow>& rows) {
  Json json = Json::array();
  for (const ProfileRow& row : rows)
    json.push_back({{"name", row.name}, {"detail", row.detail}, {"seconds", row.seconds}});
  return json;
}

Json timingJson(const Timing& timing) {
  if (timing.runs == 0) return nullptr;
  return {{"runs", timing.runs},
          {"median_seconds", timing.median},
          {"p95_seconds", timing.percentile95},
          {"fastest_seconds", timing.fastest}};
}

Json sweepJson(const Sweep& sweep) {
  Json points = Json::array();
  for (const SweepPoint& point : sweep.points) {
    Json sizes = Json::object();
    for (const auto& [symbol, size] : point.sizes) sizes[symbol] = size;
    points.push_back({{"size", point.size},
                      {"sizes", sizes},
                      {"timing", timingJson(point.timing)},
                      {"problem", textOrNull(point.problem)}});
  }
  return {{"symbol", sweep.symbol}, {"points", points}};
}

}  // namespace

Json profileJson(const Profile& profile) {
  return {{"timing", timingJson(profile.timing)},
          {"run_seconds", profile.runSeconds},
          {"kernel_seconds", profile.kernelSeconds},
          {"attributed_seconds", profile.attributedSeconds},
          {"timed_by_node", profile.isByNode},
          {"nodes", profileRowsJson(profile.nodes)},
          {"operators", profileRowsJson(profile.operators)},
          {"modules", profileRowsJson(profile.modules)},
          {"sweep", profile.sweep ? sweepJson(*profile.sweep) : Json()}};
}

}  // namespace onnxscope

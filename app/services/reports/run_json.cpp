#include "app/services/reports/run_json.h"

#include "app/services/reports/diagnostics_json.h"
#include "app/services/reports/profile_json.h"
#include "core/model/model.h"

namespace onnxscope {
namespace {

Json optimizerCheckJson(const OptimizerCheck& check) {
  constexpr std::array outcomes{"agrees", "rounding", "fault", "unknown"};
  return {{"outcome", outcomes.at(static_cast<size_t>(check.outcome))}, {"summary", check.summary}};
}

}  // namespace

Json partitionsJson(const Model& model, const Partitions& partitions) {
  if (partitions.provider.empty()) return {};
  const auto names = [&](const std::vector<NodeId>& nodes) {
    Json list = Json::array();
    for (const NodeId id : nodes) list.push_back(model.displayName(id));
    return list;
  };
  Json json{{"provider", partitions.provider}, {"summary", partitions.summary()}};
  json["partitions"] = json["left_to_cpu"] = json["crossing"] = Json::array();
  for (const std::vector<NodeId>& part : partitions.parts) json["partitions"].push_back(names(part));
  for (const NodeId id : partitions.leftToCpu) {
    const CpuFallback& fallback = partitions.fallbacks.at(id);
    json["left_to_cpu"].push_back({{"node", model.displayName(id)},
                                   {"operator", model.node(id).opType},
                                   {"reason", fallback.reason.empty() ? Json() : Json(fallback.reason)},
                                   {"joins", fallback.joins},
                                   {"separators", fallback.separators},
                                   {"bytes", fallback.bytes}});
  }
  json["size_arithmetic"] = names(partitions.sizeArithmetic);
  for (const ValueId id : partitions.crossing) json["crossing"].push_back(model.value(id).name);
  json["crossing_bytes"] = partitions.crossingBytes;
  json["all_sizes_known"] = partitions.areAllSizesKnown;
  return json;
}

Json runJson(const DiagnosedRun& run, const std::optional<Profile>& profile) {
  Json json;
  json["diagnostics"] = diagnosticsJson(*run.analysis->model, run.diagnostics);
  json["provider"] = run.config.spec();
  json["version"] = run.analysis->runtime.version;
  json["failed"] = run.result.failure.has_value();
  json["only_built"] = run.result.isOnlyBuilt;
  json["generated"] = run.feeds.generated;
  json["borrowed"] = run.borrowedNodes();
  json["placement"] = partitionsJson(*run.analysis->model, partitionsOf(*run.analysis, run.config, run.result));
  json["outputs"] = Json::object();
  for (const auto& [name, output] : run.result.outputs) {
    json["outputs"][name] = output.isTensor()
                                ? Json{{"type", typeName(output.tensor.type())}, {"shape", output.tensor.dims()}}
                                : Json{{"type", datumText(output)}, {"shape", nullptr}};
  }
  json["optimizer_check"] = run.optimizerCheck ? optimizerCheckJson(*run.optimizerCheck) : Json();
  json["load_seconds"] = run.result.loadSeconds;
  json["run_seconds"] = run.result.runSeconds;
  if (profile) json["profile"] = profileJson(*profile);
  return json;
}

Json providerJson(const ProviderInfo& info) {
  Json json{{"name", info.provider}, {"title", info.traits.name}, {"available", info.unavailable.empty()}};
  if (!info.unavailable.empty()) {
    json["reason"] = info.unavailable;
    return json;
  }
  json["version"] = info.traits.version;
  json["devices"] = info.devices;
  json["missing_devices"] = info.missingDevices;
  json["builds_only"] = info.onlyBuilds;
  if (!info.library.empty()) json["library"] = info.library;
  if (info.traits.newestIrVersion > 0) json["newest_ir_version"] = info.traits.newestIrVersion;
  if (info.traits.newestOpset > 0) json["newest_opset"] = info.traits.newestOpset;
  return json;
}

}  // namespace onnxscope

#include "providers/debug/proof/trial.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/tensor/difference.h"
#include "core/tensor/statistics.h"
#include "providers/debug/tolerance.h"

namespace onnxscope {
namespace {

bool holdsNan(const Datum& datum) {
  if (!datum.isTensor()) return std::ranges::any_of(datum.items, holdsNan);
  return !allFinite(datum.tensor) && statisticsOf(datum.tensor).nans > 0;
}

}  // namespace

Result<RunResult> Trial::run(const ModelPtr& model, const NamedData& feeds, const ProviderConfig& config) const {
  return worker.run(model, feeds, config, {.seedRandomOperators = true}, {.isCancelled = progress.isCancelled});
}

ValueId Trial::originalOf(ValueId port) const {
  const Graph& graph = original().mainGraph();
  const ValueId former = pairs.former(port);
  if (former && (original().isGraphInput(former) || original().isGraphOutput(former))) return former;
  for (const ValueId id : edited().isGraphInput(port) ? graph.inputs : graph.outputs) {
    if (original().value(id).name == edited().value(port).name) return id;
  }
  return former && !original().isDangling(former) ? former : ValueId{};
}

double Trial::tolerance() const {
  const double widest =
      std::max(widestTolerance(original(), *originalShapes), widestTolerance(edited(), *editedShapes));
  return widest > 0 ? widest : toleranceOf(ElementType::Float32);
}

std::string feedSizesText(const NamedData& feeds) {
  std::vector<std::string> parts;
  for (const auto& [name, datum] : feeds) {
    parts.push_back(name + " " + (datum.isTensor() ? compactDimsText(datum.tensor.dims()) : datumText(datum)));
  }
  return parts.empty() ? "no inputs" : listed(parts, "and", 4);
}

std::string failureText(const Model& model, const RunFailure& failure) {
  const std::string place = model.contains(failure.node) ? " at " + model.displayName(failure.node) : "";
  return fmt::format("fails{}: {}", place, failure.message);
}

std::optional<std::string> firstWithNan(const NamedData& data) {
  const auto found = std::ranges::find_if(data, [](const auto& entry) { return holdsNan(entry.second); });
  return found == data.end() ? std::nullopt : std::optional(found->first);
}

}  // namespace onnxscope

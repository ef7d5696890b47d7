#include "app/services/proof/trial.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/diagnose/runtime_gist.h"

namespace onnxscope {

ValueId Trial::originalOf(ValueId port) const {
  const Graph& graph = original().mainGraph();
  const ValueId former = lineage.values.origin(port);
  if (former && (original().isGraphInput(former) || original().isGraphOutput(former))) return former;
  const ValueId namesake = original().findValue(edited().value(port).name);
  if (namesake && original().value(namesake).graph == graph.id) {
    if (edited().isGraphInput(port) ? original().isGraphInput(namesake) : original().isGraphOutput(namesake))
      return namesake;
  }
  return former && !original().isDangling(former) ? former : ValueId{};
}

double Trial::tolerance(std::string_view output) const {
  const ValueId id = edited().findValue(output);
  return std::max(originalTolerances.of(id ? originalOf(id) : id), editedTolerances.of(id));
}

std::string Trial::differenceOf(const NamedData& expected, const NamedData& actual) const {
  for (const auto& [name, datum] : expected) {
    std::string difference = firstDifference({{name, datum}}, actual, tolerance(name));
    if (!difference.empty()) return difference;
  }
  return {};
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
  return fmt::format("fails{}: {}", place, runtimeGist(failure.message));
}

}  // namespace onnxscope

#include "app/services/proof/trial.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/diagnose/runtime_gist.h"

namespace onnxscope {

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
  return std::max(toleranceOf(original(), *originalShapes), toleranceOf(edited(), *editedShapes));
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

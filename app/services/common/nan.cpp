#include "app/services/common/nan.h"

#include <algorithm>

#include "core/tensor/statistics.h"

namespace onnxscope {

bool isFinite(const Datum& datum) {
  return datum.isTensor() ? allFinite(datum.tensor) : std::ranges::all_of(datum.items, isFinite);
}

bool holdsNan(const Datum& datum) {
  if (!datum.isTensor()) return std::ranges::any_of(datum.items, holdsNan);
  return !allFinite(datum.tensor) && statisticsOf(datum.tensor).nans > 0;
}

bool areAllNan(const NamedData& data) {
  return !data.empty() && std::ranges::all_of(data, [](const auto& entry) {
    const Datum& datum = entry.second;
    return datum.isTensor() && holdsNan(datum) && statisticsOf(datum.tensor).nans == datum.tensor.count();
  });
}

std::optional<std::string> firstWithNan(const NamedData& data) {
  const auto found = std::ranges::find_if(data, [](const auto& entry) { return holdsNan(entry.second); });
  return found == data.end() ? std::nullopt : std::optional(found->first);
}

}  // namespace onnxscope

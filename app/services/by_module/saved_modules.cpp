#include "app/services/by_module/saved_modules.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "core/base/guarded.h"

namespace onnxscope {

ModuleArrayName ModuleArrayName::parse(const std::string& name) {
  const size_t at = name.rfind('@');
  if (at == name.npos) return {.module = name};
  ModuleArrayName parsed{.module = name.substr(0, at), .isDetailed = true};
  const auto [rest, error] = std::from_chars(name.data() + at + 1, name.data() + name.size(), parsed.call);
  if (error != std::errc()) return {.module = name};
  parsed.isInput = std::string_view(rest).starts_with(":in");
  return parsed;
}

Fingerprint Fingerprint::of(const Tensor& tensor) {
  constexpr int64_t mostElements = 512;
  // A prime, so that the elements do not all lie in one row or column.
  constexpr int64_t stride = 2147483647;
  constexpr double huge = 1e30;
  Fingerprint fingerprint{.dims = tensor.dims()};
  for (int64_t i = 0; i < std::min(tensor.count(), mostElements); ++i) {
    const double element = tensor.number(i * stride % tensor.count());
    fingerprint.elements.push_back(std::isnan(element) ? huge : std::clamp(element, -huge, huge));
  }
  return fingerprint;
}

std::optional<double> Fingerprint::distanceTo(const Fingerprint& other) const {
  if (dims != other.dims) return std::nullopt;
  double sum = 0;
  for (size_t i = 0; i < elements.size(); ++i) {
    const double gap = std::abs(elements[i] - other.elements[i]);
    if (gap > 0) sum += gap / (std::abs(elements[i]) + std::abs(other.elements[i]));
  }
  return sum / static_cast<double>(elements.size());
}

SavedModules readSavedModules(const NpzReader& file, const std::vector<std::string>& names) {
  SavedModules modules;
  for (const std::string& name : names) {
    const Tensor tensor = orThrow(file.read(name));
    if (tensor.count() == 0 || tensor.type() == ElementType::String) continue;
    const ModuleArrayName parsed = ModuleArrayName::parse(name);
    SavedCall& call = modules[parsed.module][parsed.call];
    (parsed.isInput ? call.inputs : call.outputs).push_back({name, Fingerprint::of(tensor)});
  }
  return modules;
}

}  // namespace onnxscope

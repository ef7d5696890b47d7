#include "app/document/provider_list.h"

#include "core/platform/python.h"
#include "providers/api/capabilities.h"
#include "providers/worker/worker.h"

namespace onnxscope {

const std::vector<ProviderInfo>& ProviderList::entries() const {
  return entries_.empty() ? knownProviders() : entries_;
}

std::vector<ProviderList::Choice> ProviderList::choices() const {
  std::vector<Choice> choices;
  for (const ProviderInfo& info : entries()) {
    choices.push_back({info.traits.name, info.provider});
    for (const std::string& device : info.devices)
      choices.push_back({info.traits.name + ": " + device, info.provider + ':' + device});
  }
  return choices;
}

// In a worker of its own, so that it delays no run.
void ProviderList::request(const ProviderConfig& config) {
  const std::vector<std::string> sources{config.runtimeLibrary, config.providerLibrary, namedPython()};
  if (std::exchange(requested_, sources) == sources) return;
  listing_.start<std::vector<ProviderInfo>>(
      [config](const Progress& progress) { return Worker().describeAll(config, progress); },
      [this](Result<std::vector<ProviderInfo>> list) {
        entries_ = std::move(list).value_or(entries_);
        emit changed();
      });
}

}  // namespace onnxscope

#include "moc_provider_list.cpp"

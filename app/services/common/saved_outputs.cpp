#include "app/services/common/saved_outputs.h"

#include <algorithm>
#include <set>

#include "app/services/by_module/module_index.h"
#include "app/services/by_module/saved_modules.h"
#include "core/base/guarded.h"
#include "core/base/text.h"

namespace onnxscope {
namespace {

// Some modules have no nodes, such as a Dropout, so one name that is a module's speaks for the rest.
bool areModuleArrays(const std::set<std::string>& names, const Model& model) {
  const auto isDetailed = [](const std::string& name) { return ModuleArrayName::parse(name).isDetailed; };
  if (std::ranges::all_of(names, isDetailed)) return true;
  std::vector<std::string> modules;
  for (const std::string& name : names) modules.push_back(ModuleArrayName::parse(name).module);
  return !ModuleIndex(model, {}).nodesOf(modules).empty();
}

}  // namespace

SavedOutputs readSavedOutputs(const std::string& path, const Model& model) {
  const NpzReader file = orThrow(NpzReader::open(path));
  const std::vector<std::string> names = file.names();
  std::set<std::string> unread(names.begin(), names.end());
  const auto take = [&](const std::string& name) {
    unread.erase(name);
    return orThrow(file.read(name));
  };
  NamedData saved;
  for (const std::string& name : names)
    if (model.findValue(name)) saved[name] = take(name);

  const std::vector<ValueId>& outputs = model.mainGraph().outputs;
  std::vector<std::string> wanted;
  for (size_t i = 0; i < outputs.size(); ++i) {
    const std::string& name = wanted.emplace_back(model.value(outputs[i]).name);
    std::vector<Datum> items;
    while (unread.contains(fmt::format("{}/{}", name, items.size())))
      items.emplace_back(take(fmt::format("{}/{}", name, items.size())));
    if (!items.empty()) saved.try_emplace(name, Datum::Kind::Sequence, std::move(items));
    const bool isLone = outputs.size() == 1 && names.size() == 1;
    const std::string byPosition = isLone ? names.front() : fmt::format("arr_{}", i);
    if (unread.contains(byPosition)) saved.try_emplace(name, take(byPosition));
  }
  std::vector<std::string> others(unread.begin(), unread.end());
  if (!areModuleArrays(unread, model))
    refuse("{} holds {}, but the model's outputs are {}", path, listed(others), listed(wanted));
  if (std::ranges::none_of(wanted, [&](const std::string& name) { return saved.contains(name); }))
    refuse("{} holds none of the outputs, but the model's outputs are {}", path, listed(wanted));
  return {std::move(saved), {file, std::move(others)}};
}

}  // namespace onnxscope

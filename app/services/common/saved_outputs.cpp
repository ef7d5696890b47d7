#include "app/services/common/saved_outputs.h"

#include "core/base/guarded.h"
#include "core/base/text.h"
#include "core/tensor/npy.h"

namespace onnxscope {

NamedData readSavedOutputs(const std::string& path, const Model& model) {
  NamedData saved = orThrow(readNpz(path));
  const std::vector<ValueId>& outputs = model.mainGraph().outputs;
  std::vector<std::string> wanted;
  bool isMatched = false;
  for (size_t i = 0; i < outputs.size(); ++i) {
    const std::string& name = wanted.emplace_back(model.value(outputs[i]).name);
    std::vector<Datum> items;
    while (const auto item = saved.extract(fmt::format("{}/{}", name, items.size()))) items.push_back(item.mapped());
    if (!items.empty()) saved.try_emplace(name, Datum::Kind::Sequence, std::move(items));
    const bool isLone = outputs.size() == 1 && saved.size() == 1 && !model.findValue(saved.begin()->first);
    if (const auto array = saved.extract(isLone ? std::string(saved.begin()->first) : fmt::format("arr_{}", i)))
      saved.try_emplace(name, array.mapped());
    isMatched |= saved.contains(name);
  }
  std::vector<std::string> strangers;
  for (const auto& [name, datum] : saved)
    if (!model.findValue(name)) strangers.push_back(name);
  if (!isMatched || !strangers.empty())
    refuse("{} holds {}, but the model's outputs are {}", path,
           strangers.empty() ? "none of the outputs" : listed(strangers), listed(wanted));
  return saved;
}

}  // namespace onnxscope

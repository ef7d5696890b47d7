#include "core/passes/counterparts.h"

#include <unordered_map>

#include "core/model/model.h"

namespace onnxscope {

Counterparts::Counterparts(const Model& before, const Model& after, bool loadedApart)
    : keptIds_(!loadedApart && before.opset() == after.opset() &&
               (before.functions().empty() || !after.functions().empty())),
      nodes_(after.nodeSlots()),
      values_(after.valueSlots()) {
  if (!keptIds_) {
    pairByName(before, after);
    return;
  }
  for (const NodeId id : after.allNodes()) {
    if (before.contains(id)) nodes_[id.index] = id;
  }
  for (const ValueId id : after.allValues()) {
    if (before.contains(id)) values_[id.index] = id;
  }
}

void Counterparts::pairByName(const Model& before, const Model& after) {
  // Sibling subgraphs may repeat a name; such values pair up in order.
  std::unordered_map<std::string_view, std::vector<ValueId>> unpaired;
  const auto values = before.allValues();
  for (auto id = values.rbegin(); id != values.rend(); ++id) unpaired[before.value(*id).name].push_back(*id);
  for (const ValueId id : after.allValues()) {
    std::vector<ValueId>& namesakes = unpaired[after.value(id).name];
    if (namesakes.empty()) continue;
    values_[id.index] = namesakes.back();
    namesakes.pop_back();
  }
  for (const NodeId id : after.allNodes()) {
    if (const ValueId output = former(after.node(id).output(0))) nodes_[id.index] = before.producer(output);
  }
}

}  // namespace onnxscope

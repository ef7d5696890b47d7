#include "app/services/compare/ports.h"

#include <algorithm>
#include <set>

#include "core/model/model.h"

namespace onnxscope {
namespace {

struct Interface {
  const Model& model;
  std::span<const ValueId> ports;

  // An input that has a default is a weight, unless the other model has the same input.
  bool isOptional(ValueId id) const { return model.value(id).weight && model.isGraphInput(id); }
};

// A caller of two files goes by names, so those come first. An edit knows what it renamed.
std::vector<PortPair> pairPorts(const Interface& ours, const Interface& theirs, const Lineage& lineage, bool isEdit) {
  std::vector<PortPair> pairs;
  for (const ValueId id : ours.ports) pairs.push_back({.ours = id});
  std::set<ValueId> unpaired(theirs.ports.begin(), theirs.ports.end());
  const auto pairBy = [&](const auto& candidateFor) {
    for (size_t i = 0; i < pairs.size(); ++i) {
      if (pairs[i].theirs) continue;
      if (const ValueId candidate = candidateFor(i); unpaired.erase(candidate) > 0) pairs[i].theirs = candidate;
    }
  };
  const auto counterpart = [&](size_t i) { return lineage.values.origin(ours.ports[i]); };
  if (isEdit) pairBy(counterpart);
  pairBy([&](size_t i) { return theirs.model.findValue(ours.model.value(ours.ports[i]).name); });
  pairBy(counterpart);

  std::erase_if(unpaired, [&](ValueId id) { return theirs.isOptional(id); });
  pairBy([&](size_t i) {
    return i < theirs.ports.size() && !ours.isOptional(ours.ports[i]) ? theirs.ports[i] : ValueId{};
  });
  for (const ValueId id : theirs.ports)
    if (unpaired.contains(id)) pairs.push_back({.theirs = id});
  return pairs;
}

}  // namespace

Ports::Ports(const Model& model, const Model& reference, const Lineage& lineage, bool isEdit)
    : inputs(pairPorts({model, model.mainGraph().inputs}, {reference, reference.mainGraph().inputs}, lineage, isEdit)),
      outputs(
          pairPorts({model, model.mainGraph().outputs}, {reference, reference.mainGraph().outputs}, lineage, isEdit)) {}

}  // namespace onnxscope

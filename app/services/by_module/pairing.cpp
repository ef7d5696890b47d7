#include "app/services/by_module/pairing.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "core/model/traversal.h"

namespace onnxscope {
namespace {

// Rounding stays below this distance.
constexpr double sameValues = 1e-3;

// The values around a module's nodes.
struct ModuleBorder {
  std::set<ValueId> entering;
  std::set<ValueId> leaving;
  std::set<ValueId> inner;
  std::set<ValueId> innerEnds;  // Those of an operator that also gives a leaving one: an earlier call may end there.
};

ModuleBorder borderOf(const Model& model, const ModuleIndex& index, const std::vector<NodeId>& nodes) {
  const std::set<NodeId> inside(nodes.begin(), nodes.end());
  const auto isOutside = [&](const Use& use) {
    return !inside.contains(use.node) && std::ranges::any_of(model.node(use.node).outputs, [&](ValueId output) {
      return output && index.isData(output);
    });
  };
  ModuleBorder border;
  for (const NodeId id : nodes) {
    for (const ValueId input : valuesReadBy(model, id))
      if (input && index.isData(input) && !inside.contains(model.producer(input))) border.entering.insert(input);
    for (const ValueId output : model.node(id).outputs) {
      if (!output) continue;
      const bool leaves = model.isGraphOutput(output) || std::ranges::any_of(model.uses(output), isOutside);
      (leaves ? border.leaving : border.inner).insert(output);
    }
  }
  std::set<std::string> lastOperators;
  for (const ValueId value : border.leaving) lastOperators.insert(model.node(model.producer(value)).opType);
  for (const ValueId value : border.inner)
    if (lastOperators.contains(model.node(model.producer(value)).opType)) border.innerEnds.insert(value);
  return border;
}

class ModulePairing {
 public:
  ModulePairing(const Model& model, const ModuleIndex& index, const SavedModules& saved,
                const FingerprintOf& fingerprintOf)
      : model_(model), index_(index), saved_(saved), fingerprintOf_(fingerprintOf) {}

  std::vector<PairedModule> run() {
    std::vector<PairedModule> modules;
    const auto names = std::views::keys(saved_);
    const auto nodes = index_.nodesOf({names.begin(), names.end()});
    for (const auto& [name, calls] : saved_) {
      if (nodes.contains(name)) {
        modules.push_back({.name = name, .isCalledAgain = calls.size() > 1, .nodes = nodes.at(name)});
      } else {
        addMerged(name, calls);
      }
    }
    for (PairedModule& module : modules) pair(module);
    std::erase_if(modules, [](const PairedModule& module) { return module.outputs.empty(); });
    nameUnclaimedNeighbours(modules);
    return modules;
  }

 private:
  struct Candidate {
    const ModuleArray* wanted = nullptr;
    PairedArray pair;
  };
  // A module with no nodes, and the array on its far side.
  struct Merged {
    const std::string* module;
    const ModuleArray* array;
  };
  using MergedByArray = std::map<Fingerprint, Merged>;

  void addMerged(const std::string& module, const std::map<int, SavedCall>& calls) {
    for (const auto& [number, call] : calls) {
      if (call.inputs.size() != 1 || call.outputs.size() != 1 || call.changesNothing()) continue;
      const ModuleArray& input = call.inputs.front();
      const ModuleArray& output = call.outputs.front();
      mergedAfter_.try_emplace(input.fingerprint, &module, &output);
      mergedBefore_.try_emplace(output.fingerprint, &module, &input);
    }
  }

  const std::optional<Fingerprint>& fingerprint(ValueId value) {
    const auto [entry, isNew] = fingerprints_.try_emplace(value);
    if (isNew) entry->second = fingerprintOf_(value);
    return entry->second;
  }

  void propose(const ModuleArray& wanted, int call, const MergedByArray& neighbours, const std::set<ValueId>& values,
               double farthest, std::vector<Candidate>& candidates) {
    const auto neighbour = neighbours.find(wanted.fingerprint);
    const auto add = [&](ValueId value, const ModuleArray& array, const std::string& merged) {
      const auto distance = fingerprint(value) ? array.fingerprint.distanceTo(*fingerprint(value)) : std::nullopt;
      if (distance && *distance <= farthest)
        candidates.push_back({&wanted, {value, array.name, call, merged, *distance}});
    };
    for (const ValueId value : values) {
      add(value, wanted, "");
      if (neighbour != neighbours.end()) add(value, *neighbour->second.array, *neighbour->second.module);
    }
  }

  static std::vector<PairedArray> likestOf(std::vector<Candidate> candidates) {
    std::ranges::stable_sort(candidates, {}, [](const Candidate& candidate) { return candidate.pair.distance; });
    std::set<const ModuleArray*> pairedArrays;
    std::set<ValueId> pairedValues;
    std::vector<PairedArray> pairs;
    for (Candidate& candidate : candidates) {
      if (pairedArrays.contains(candidate.wanted) || pairedValues.contains(candidate.pair.value)) continue;
      pairedArrays.insert(candidate.wanted);
      pairedValues.insert(candidate.pair.value);
      pairs.push_back(std::move(candidate.pair));
    }
    return pairs;
  }

  void pair(PairedModule& module) {
    const std::map<int, SavedCall>& calls = saved_.at(module.name);
    const ModuleBorder border = borderOf(model_, index_, module.nodes);
    std::vector<Candidate> inputs;
    std::vector<Candidate> outputs;
    for (const auto& [number, call] : calls) {
      for (const ModuleArray& array : call.inputs) propose(array, number, mergedBefore_, border.entering, 1, inputs);
      for (const ModuleArray& array : call.outputs) {
        propose(array, number, mergedAfter_, border.leaving, 1, outputs);
        // What only the next call reads does not leave the module's nodes.
        const auto next = calls.upper_bound(number);
        if (next == calls.end()) continue;
        propose(array, number, {}, border.inner, sameValues, outputs);
        if (std::ranges::count(next->second.inputs, array.fingerprint, &ModuleArray::fingerprint) > 0)
          propose(array, number, {}, border.innerEnds, 1, outputs);
      }
    }
    module.inputs = likestOf(std::move(inputs));
    module.outputs = likestOf(std::move(outputs));
    if (module.outputs.empty() && !module.isCalledAgain) pairOtherShape(module, *calls.begin(), border);
  }

  // A fault in a merged module can leave a value liker the array from before it. That module must still be named.
  void nameUnclaimedNeighbours(std::vector<PairedModule>& modules) const {
    std::set<std::string> claimed;
    for (const PairedModule& module : modules)
      for (const auto* pairs : {&module.inputs, &module.outputs})
        for (const PairedArray& pair : *pairs)
          if (pair.distance <= sameValues) claimed.insert(pair.mergedModule);
    for (PairedModule& module : modules) {
      for (PairedArray& pair : module.outputs) {
        for (const ModuleArray& array : saved_.at(module.name).at(pair.call).outputs) {
          const auto next = array.name == pair.array ? mergedAfter_.find(array.fingerprint) : mergedAfter_.end();
          if (next != mergedAfter_.end() && !claimed.contains(*next->second.module))
            pair.mergedModule = *next->second.module;
        }
      }
    }
  }

  // With one value and one array there is no doubt, unless an optimiser only moved a Reshape across the border.
  void pairOtherShape(PairedModule& module, const std::pair<const int, SavedCall>& call, const ModuleBorder& border) {
    if (border.leaving.size() != 1 || call.second.outputs.size() != 1) return;
    const ValueId value = *border.leaving.begin();
    const ModuleArray& array = call.second.outputs.front();
    if (fingerprint(value) && elementCount(fingerprint(value)->dims) != elementCount(array.fingerprint.dims))
      module.outputs.push_back({value, array.name, call.first});
  }

  const Model& model_;
  const ModuleIndex& index_;
  const SavedModules& saved_;
  const FingerprintOf& fingerprintOf_;
  MergedByArray mergedAfter_;
  MergedByArray mergedBefore_;
  std::map<ValueId, std::optional<Fingerprint>> fingerprints_;
};

}  // namespace

std::vector<PairedModule> pairModules(const Model& model, const ModuleIndex& index, const SavedModules& saved,
                                      const FingerprintOf& fingerprintOf) {
  return ModulePairing(model, index, saved, fingerprintOf).run();
}

}  // namespace onnxscope

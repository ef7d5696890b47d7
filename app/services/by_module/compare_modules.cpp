#include "app/services/by_module/compare_modules.h"

#include <algorithm>
#include <set>

#include "app/services/by_module/pairing.h"
#include "core/model/traversal.h"

namespace onnxscope {
namespace {

class ModuleComparer {
 public:
  ModuleComparer(Sides& sides, const Experiment& experiment)
      : sides_(sides), model_(sides.model()), experiment_(experiment), index_(model_, experiment.quiet()) {}

  void run(Comparison& comparison) {
    ModuleFinding& finding = comparison.modules.emplace();
    pairArrays(finding);
    if (modules_.empty()) return;
    compareOutputs(comparison);

    std::vector<ValueId> symptoms;
    for (const auto& [value, difference] : comparison.outputs)
      if (!difference.agrees()) symptoms.push_back(value);
    const std::set<ValueId> reached = backToAgreement(symptoms);
    const auto first =
        std::ranges::find_if(differing_, [&](const Differing& output) { return reached.contains(output.pair->value); });
    if (first == differing_.end()) {
      finding.suspects = producersOf(reached);
      if (!finding.suspects.empty()) comparison.first = finding.suspects.front();
      return;
    }
    comparison.first = model_.producer(first->pair->value);
    finding.first = judge(*first);
    if (finding.first->makesError()) {
      finding.maker = finding.first;
      return;
    }
    finding.maker = makerAround(*first);
    finding.suspects = producersOf(backToAgreement(callEndingIn(*first).inputs));
  }

 private:
  struct Differing {
    const PairedModule* module;
    const PairedArray* pair;
    Difference difference;
  };
  struct Call {
    std::vector<NodeId> nodes;
    std::vector<ValueId> inputs;
  };

  Tensor read(const std::string& array) const { return orThrow(sides_.savedModules.file->read(array)); }
  std::optional<Datum> actual(ValueId value) const { return sides_.steppedActual(value, experiment_.quiet()); }
  int positionOf(ValueId value) const { return index_.positionOf(model_.producer(value)); }

  void pairArrays(ModuleFinding& finding) {
    experiment_.report("Finding the modules");
    const SavedModules saved = readSavedModules(*sides_.savedModules.file, sides_.savedModules.names);
    modules_ = pairModules(model_, index_, saved, [&](ValueId value) -> std::optional<Fingerprint> {
      const std::optional<Datum> datum = actual(value);
      if (!datum || !datum->isTensor() || datum->tensor.type() == ElementType::String) return std::nullopt;
      return Fingerprint::of(datum->tensor);
    });
    std::set<std::string> compared;
    for (const PairedModule& module : modules_) {
      compared.insert(module.name);
      for (const auto* pairs : {&module.inputs, &module.outputs})
        for (const PairedArray& pair : *pairs)
          if (!pair.mergedModule.empty()) compared.insert(pair.mergedModule);
    }
    finding.compared = std::ssize(compared);
    for (const auto& [name, calls] : saved)
      if (!compared.contains(name) && !calls.begin()->second.changesNothing()) finding.uncompared.push_back(name);
  }

  // Inner modules come first, so a value ends up with the array of the outermost one that gives it.
  void compareOutputs(Comparison& comparison) {
    std::ranges::stable_sort(modules_, {}, [](const PairedModule& module) {
      return std::pair(module.nodes.size(), -std::ssize(module.name));
    });
    std::map<int, NodeDifference> nodes;
    for (size_t i = 0; i < modules_.size(); ++i) {
      experiment_.report("Comparing modules", static_cast<double>(i) / static_cast<double>(modules_.size()));
      for (const PairedArray& pair : modules_[i].outputs) {
        const Difference difference = sides_.differenceAt(pair.value, {read(pair.array), actual(pair.value).value()});
        if (difference.agrees()) {
          agreeing_.insert(pair.value);
        } else {
          differing_.push_back({&modules_[i], &pair, difference});
        }
        sides_.arrayOfValue[pair.value] = pair.array;
        nodes[positionOf(pair.value)] = {model_.producer(pair.value), pair.value, difference};
      }
    }
    std::ranges::stable_sort(differing_, {}, [&](const Differing& output) { return positionOf(output.pair->value); });
    for (auto& [position, node] : nodes) comparison.nodes.push_back(std::move(node));
  }

  // The values from which a difference can reach these, as far as and including those that agree.
  std::set<ValueId> backToAgreement(std::vector<ValueId> pending) const {
    std::set<ValueId> reached;
    while (!pending.empty()) {
      const ValueId value = pending.back();
      pending.pop_back();
      if (!value || !index_.isData(value) || !model_.producer(value) || reached.contains(value)) continue;
      reached.insert(value);
      if (!agreeing_.contains(value))
        std::ranges::copy(valuesReadBy(model_, model_.producer(value)), std::back_inserter(pending));
    }
    return reached;
  }

  std::vector<NodeId> inOrder(const std::set<NodeId>& nodes) const {
    std::vector<NodeId> sorted(nodes.begin(), nodes.end());
    std::ranges::sort(sorted, {}, [&](NodeId id) { return index_.positionOf(id); });
    return sorted;
  }

  std::vector<NodeId> producersOf(const std::set<ValueId>& values) const {
    std::set<NodeId> nodes;
    for (const ValueId value : values)
      if (!agreeing_.contains(value)) nodes.insert(model_.producer(value));
    return inOrder(nodes);
  }

  // The nodes of the call that the output needs, and the data that they read from outside it.
  Call callEndingIn(const Differing& output) const {
    const std::set<NodeId> inModule(output.module->nodes.begin(), output.module->nodes.end());
    std::set<ValueId> ofOtherCalls;
    for (const PairedArray& other : output.module->outputs)
      if (other.call != output.pair->call) ofOtherCalls.insert(other.value);
    std::set<NodeId> nodes;
    std::set<ValueId> inputs;
    for (std::vector pending{output.pair->value}; !pending.empty();) {
      const ValueId value = pending.back();
      pending.pop_back();
      if (!value || !index_.isData(value) || nodes.contains(model_.producer(value))) continue;
      if (!inModule.contains(model_.producer(value)) || ofOtherCalls.contains(value)) {
        inputs.insert(value);
        continue;
      }
      nodes.insert(model_.producer(value));
      std::ranges::copy(valuesReadBy(model_, model_.producer(value)), std::back_inserter(pending));
    }
    return {inOrder(nodes), {inputs.begin(), inputs.end()}};
  }

  // What the user's program gave the module in place of the value.
  std::optional<Datum> savedInput(const PairedModule& module, ValueId value, ModuleDifference& verdict) const {
    const std::optional<Datum> ours = actual(value);
    if (!model_.producer(value) || !ours || !ours->isTensor()) return model_.producer(value) ? std::nullopt : ours;
    const auto own = std::ranges::find(module.inputs, value, &PairedArray::value);
    const auto other = sides_.arrayOfValue.find(value);
    if (own == module.inputs.end() && other == sides_.arrayOfValue.end()) return std::nullopt;
    if (own != module.inputs.end() && !own->mergedModule.empty()) verdict.mergedModule = own->mergedModule;
    return orThrow(read(own != module.inputs.end() ? own->array : other->second).cast(ours->tensor.type()));
  }

  // Runs the nodes, with the given values in place of the run's own. Each value is held until its last reader.
  std::optional<Datum> replay(const std::vector<NodeId>& nodes, std::map<ValueId, Datum> values, ValueId wanted) const {
    std::map<ValueId, int> readsLeft{{wanted, 1}};
    for (const NodeId id : nodes)
      for (const ValueId input : model_.node(id).inputs) ++readsLeft[input];
    for (const NodeId id : nodes) {
      const Node& node = model_.node(id);
      if (!node.subgraphs().empty()) return std::nullopt;
      std::vector<Datum> inputs;
      for (const ValueId input : node.inputs) {
        const std::optional<Datum> datum = !input ? Datum() : values.contains(input) ? values[input] : actual(input);
        if (!datum) return std::nullopt;
        inputs.push_back(*datum);
        if (--readsLeft[input] == 0) values.erase(input);
      }
      const auto outputs = Experiment::optional(sides_.actual->tryNode(id, inputs, experiment_.quiet()));
      if (!outputs) return std::nullopt;
      for (size_t slot = 0; slot < outputs->size(); ++slot) values[node.output(slot)] = (*outputs)[slot];
    }
    return values[wanted];
  }

  ModuleDifference judge(const Differing& output) const {
    const PairedArray& pair = *output.pair;
    ModuleDifference verdict{.module = output.module->name,
                             .call = output.module->isCalledAgain ? pair.call : 0,
                             .mergedModule = pair.mergedModule,
                             .value = pair.value,
                             .total = output.difference};
    const Call call = callEndingIn(output);
    std::map<ValueId, Datum> inputs;
    for (const ValueId input : call.inputs)
      if (std::optional<Datum> saved = savedInput(*output.module, input, verdict)) inputs[input] = std::move(*saved);
    const bool knowsAllInputs = inputs.size() == call.inputs.size();
    const std::optional<Datum> again = replay(call.nodes, std::move(inputs), pair.value);
    if (!again) return verdict;
    const Difference own = sides_.differenceAt(pair.value, {read(pair.array), *again});
    if (own.agrees() || knowsAllInputs) verdict.own = own;
    return verdict;
  }

  std::optional<ModuleDifference> makerAround(const Differing& first) const {
    const NodeId last = model_.producer(first.pair->value);
    for (const Differing& output : differing_) {
      if (output.module == first.module || std::ranges::count(output.module->nodes, last) == 0) continue;
      if (std::ranges::count(callEndingIn(output).nodes, last) == 0) continue;
      if (ModuleDifference verdict = judge(output); verdict.makesError()) return verdict;
    }
    return std::nullopt;
  }

  Sides& sides_;
  const Model& model_;
  const Experiment& experiment_;
  const ModuleIndex index_;
  std::vector<PairedModule> modules_;
  std::set<ValueId> agreeing_;
  std::vector<Differing> differing_;  // In the order in which they are computed, inner modules first.
};

}  // namespace

void compareModules(Sides& sides, const Experiment& experiment, Comparison& comparison) {
  ModuleComparer(sides, experiment).run(comparison);
}

}  // namespace onnxscope

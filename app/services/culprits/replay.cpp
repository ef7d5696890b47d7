#include "app/services/culprits/replay.h"

#include <algorithm>

#include "core/model/editor.h"
#include "core/ops/ops.h"
#include "core/passes/precision/quantized/integer_operators.h"
#include "core/passes/precision/quantized/pairs.h"
#include "core/shapes/infer.h"
#include "core/shapes/multiply_adds.h"
#include "providers/api/node_model.h"
#include "providers/eigen/evaluator.h"

namespace onnxscope::culprits {
namespace {

Datum widened(Datum datum) {
  if (datum.isTensor() && isHalfType(datum.tensor.type())) return orThrow(datum.tensor.cast(ElementType::Float32));
  return datum;
}

Tensor clamped(const Tensor& values, Clamp clamp) {
  constexpr int64_t opsetWithBoundsAsInputs = 13;
  const ValueId any{0};
  const auto bound = [&](float value) { return orThrow(Tensor::of<float>({}, {value}).cast(values.type())); };
  const Node clip{.opType = "Clip", .inputs = {any, any, any}, .outputs = {any}};
  const std::vector<Datum> inputs{values, bound(clamp.low), bound(clamp.high)};
  return orThrow(eigen::evaluate(clip, opsetWithBoundsAsInputs, inputs)).front().tensor;
}

bool hasBranches(const Node& node) {
  return node.is("If") && node.graphAttribute("then_branch") && node.graphAttribute("else_branch");
}

}  // namespace

// One pass over the steps. A value that it has not changed is the exact one.
class Replay::Run {
 public:
  Run(const Replay& replay, std::span<const size_t> chosen, const Observer& observer)
      : replay_(replay),
        model_(replay.model_),
        observer_(observer),
        isChosen_(replay.roundings_.all.size()),
        changed_(model_.valueSlots()) {
    for (const size_t rounding : chosen) isChosen_[rounding] = true;
  }

  void runSteps(bool keepsValues) {
    const Progress progress = replay_.experiment_.quiet();
    for (const Step& step : replay_.steps_) {
      if (isOnTakenBranch(step.node.graph) && mayChange(step)) {
        if (progress.cancelled()) throw cancelled().value();
        run(step);
      }
      if (keepsValues) continue;
      for (const ValueId id : step.released) changed_[id.index].reset();
    }
  }

  Datum value(ValueId id) const {
    if (!id) return {};
    if (changed_[id.index]) return *changed_[id.index];
    if (isRoundedWeight(id)) return widened(orThrow(replay_.roundedWeights_[id.index]->read()));
    if (!replay_.exact_[id.index]) refuse("nothing computes {}", model_.value(id).name);
    return *replay_.exact_[id.index];
  }

  NamedData outputs() const {
    NamedData outputs;
    for (const ValueId id : model_.mainGraph().outputs) outputs[model_.value(id).name] = value(id);
    return outputs;
  }

  // What each node of the pair gives.
  std::map<ValueId, Datum> valuesIn(const QuantizedPair& pair) const {
    std::map<ValueId, Datum> values;
    for (const NodeId id : pair.nodes) {
      const Node& node = model_.node(id);
      std::vector<Datum> inputs;
      for (const ValueId input : node.inputs)
        inputs.push_back(values.contains(input) ? values.at(input) : value(input));
      std::vector<Datum> outputs = orThrow(quantized::evaluatePairNode(eigen::evaluate, model_, node, inputs));
      for (size_t slot = 0; slot < outputs.size(); ++slot) {
        if (node.output(slot)) values[node.output(slot)] = widened(std::move(outputs[slot]));
      }
    }
    return values;
  }

  std::vector<std::optional<Datum>> takeValues() { return std::move(changed_); }

 private:
  bool isRounded(ValueId id) const {
    return id && replay_.roundingOf_[id.index] >= 0 && isChosen_[replay_.roundingOf_[id.index]];
  }
  bool isRoundedWeight(ValueId id) const { return isRounded(id) && replay_.roundedWeights_[id.index]; }

  bool mayChange(const Step& step) const {
    const auto isNew = [&](ValueId id) { return id && (isRounded(id) || !replay_.exact_[id.index]); };
    const auto hasChanged = [&](ValueId id) { return id && (changed_[id.index] || isRoundedWeight(id)); };
    return std::ranges::any_of(step.node.outputs, isNew) || std::ranges::any_of(step.reads, hasChanged);
  }

  GraphId branchTakenBy(const Node& node) const {
    const Datum condition = value(node.input(0));
    if (!condition.isTensor() || condition.tensor.count() != 1)
      refuse("{} has no condition", model_.displayName(node.id));
    return node.graphAttribute(condition.tensor.integer(0) != 0 ? "then_branch" : "else_branch");
  }

  bool isOnTakenBranch(GraphId graph) const {
    const NodeId owner = model_.graph(graph).owner;
    return !owner || (isOnTakenBranch(model_.node(owner).graph) && branchTakenBy(model_.node(owner)) == graph);
  }

  void run(const Step& step) {
    const Node& node = step.node;
    std::vector<Datum> outputs;
    if (step.pair) {
      const Datum source = value(step.pair->source);
      outputs = {step.clamp == Clamp() ? source : clamped(source.tensor, step.clamp)};
    } else if (hasBranches(node)) {
      for (const ValueId id : model_.graph(branchTakenBy(node)).outputs) outputs.push_back(value(id));
    } else {
      std::vector<Datum> inputs;
      for (const ValueId id : step.reads) inputs.push_back(value(id));
      outputs = replay_.compute(node, step.reads, std::move(inputs));
    }
    for (size_t slot = 0; slot < outputs.size(); ++slot) {
      const ValueId id = node.output(slot);
      if (!id) continue;
      Datum output = widened(std::move(outputs[slot]));
      if (isRounded(id) && output.isTensor()) output = rounded(step, id, output.tensor);
      // An error often ends here, as at a Shape.
      if (output != replay_.exact_[id.index]) changed_[id.index] = std::move(output);
    }
  }

  Tensor rounded(const Step& step, ValueId id, const Tensor& before) const {
    const auto rounding = static_cast<size_t>(replay_.roundingOf_[id.index]);
    const Datum after =
        step.pair ? valuesIn(*step.pair).at(id) : widened(orThrow(before.cast(replay_.roundings_.all[rounding].type)));
    if (observer_) observer_(rounding, id, before, after.tensor);
    return after.tensor;
  }

  const Replay& replay_;
  const Model& model_;
  const Observer& observer_;
  std::vector<bool> isChosen_;
  std::vector<std::optional<Datum>> changed_;
};

Replay::Replay(const Roundings& roundings, const Counterparts& counterparts, const Experiment& experiment,
               ProviderConfig config)
    : roundings_(roundings),
      model_(*roundings.form.model),
      experiment_(experiment),
      config_(std::move(config)),
      canTry_(roundings.all.size()),
      isNeeded_(model_.valueSlots()),
      roundingOf_(model_.valueSlots(), -1),
      roundedWeights_(model_.valueSlots()),
      weights_(model_.valueSlots()) {
  std::unordered_map<ValueId, const QuantizedPair*> pairs;
  for (int index = 0; index < std::ssize(roundings.all); ++index) {
    const RoundedTensor& rounding = roundings.all[index];
    for (const QuantizedPair& pair : rounding.followers) pairs[pair.result] = &pair;
    for (const QuantizedPair& pair : rounding.pairs) {
      pairs[pair.result] = &pair;
      roundingOf_[pair.result.index] = index;
      if (!pair.source)
        roundedWeights_[pair.result.index] = quantized::dequantizedWeight(eigen::evaluate, roundings.form.model, pair);
    }
    for (const ValueId half : rounding.halves) {
      // A weight that is scaled in float16 belongs to its pair.
      if (roundingOf_[half.index] >= 0) continue;
      roundingOf_[half.index] = index;
      roundedWeights_[half.index] = model_.constant(half);
    }
  }
  addSteps(model_.mainGraph().id, pairs, counterparts);
  dropUnneededSteps();
  loadWeights(counterparts);
}

// The steps of both branches come before their If.
void Replay::addSteps(GraphId graph, const std::unordered_map<ValueId, const QuantizedPair*>& pairs,
                      const Counterparts& counterparts) {
  for (const NodeId id : model_.sortedNodes(graph)) {
    const Node& node = model_.node(id);
    const ValueId first = node.output(0);
    if (first && (roundedWeights_[first.index] || model_.constant(first))) continue;
    Step step{.node = node, .reads = node.inputs};
    if (const auto pair = pairs.find(first); pair != pairs.end()) {
      step.pair = pair->second;
      step.clamp = clampOf(model_, *step.pair, counterparts);
      step.reads.clear();
      for (const NodeId member : step.pair->nodes) {
        std::ranges::copy_if(model_.node(member).inputs, std::back_inserter(step.reads), [&](ValueId input) {
          return input && std::ranges::count(step.pair->nodes, model_.producer(input)) == 0;
        });
      }
    } else if (hasBranches(node)) {
      for (const GraphId branch : node.subgraphs()) {
        addSteps(branch, pairs, counterparts);
        std::ranges::copy(model_.graph(branch).outputs, std::back_inserter(step.reads));
      }
    } else if (node.is("Cast") && isHalfType(elementTypeFromNumber(node.intAttribute("to").value_or(0)))) {
      step.node.setAttribute(Attribute::ofInt("to", static_cast<int64_t>(ElementType::Float32)));
    } else {
      std::ranges::copy(model_.captures(id), std::back_inserter(step.reads));
    }
    steps_.push_back(std::move(step));
  }
}

// Backwards, so that the first sight of a value is its last use.
void Replay::dropUnneededSteps() {
  for (const ValueId id : model_.mainGraph().outputs) isNeeded_[id.index] = true;
  std::vector<Step> needed;
  for (auto step = steps_.rbegin(); step != steps_.rend(); ++step) {
    if (std::ranges::none_of(step->node.outputs, [&](ValueId id) { return id && isNeeded_[id.index]; })) continue;
    for (const ValueId id : step->reads) {
      if (!id || isNeeded_[id.index]) continue;
      isNeeded_[id.index] = true;
      step->released.push_back(id);
    }
    needed.push_back(std::move(*step));
  }
  steps_.assign(std::make_move_iterator(needed.rbegin()), std::make_move_iterator(needed.rend()));
}

void Replay::loadWeights(const Counterparts& counterparts) {
  const Progress progress = experiment_.quiet();
  for (const ValueId id : model_.allValues()) {
    if (!isNeeded_[id.index]) continue;
    if (progress.cancelled()) throw cancelled().value();
    const int rounding = roundingOf_[id.index];
    WeightPtr weight = roundedWeights_[id.index] ? roundedWeights_[id.index] : model_.storedData(id);
    const auto known = weight && rounding >= 0 ? counterparts.find(roundings_.all[rounding].key) : counterparts.end();
    const bool hasOriginal = known != counterparts.end() && known->second.weight;
    if (hasOriginal) weight = known->second.weight;
    if (weight) weights_[id.index] = widened(orThrow(weight->read()));
    if (rounding < 0 || (weight && !hasOriginal)) continue;
    // Exporters store many small constants, such as 2 and 0.5, that float16 holds exactly.
    const bool isExact =
        weight && weight->count() == 1 && weights_[id.index] == widened(orThrow(roundedWeights_[id.index]->read()));
    if (!isExact) canTry_[rounding] = true;
  }
  for (int index = 0; index < std::ssize(roundings_.all); ++index) {
    const auto known = counterparts.find(roundings_.all[index].key);
    if (known == counterparts.end() || !known->second.bias) continue;
    const ValueId id = known->second.shiftedBias;
    roundingOf_[id.index] = index;
    roundedWeights_[id.index] = model_.constant(id);
    weights_[id.index] = orThrow(known->second.bias->read());
  }
}

std::vector<Datum> Replay::compute(const Node& node, std::span<const ValueId> reads, std::vector<Datum> inputs) const {
  if (node.subgraphs().empty() && !model_.functionOf(node)) {
    if (auto outputs = quantized::evaluatePairNode(eigen::evaluate, model_, node, inputs)) return std::move(*outputs);
  }
  return computeInWorker(node, reads, std::move(inputs));
}

std::vector<Datum> Replay::computeInWorker(const Node& node, std::span<const ValueId> reads,
                                           std::vector<Datum> inputs) const {
  const std::scoped_lock lock(nodeModelsInUse_);
  NamedData feeds;
  std::vector<std::string> outputNames;
  std::optional<NodeModel> single;
  std::string key;
  if (node.subgraphs().empty()) {
    key = single.emplace(model_, node, model_.opsetOf(node), inputs, NodeModel::Detail::Types).key();
    feeds = single->feeds();
    outputNames = single->outputNames();
  }
  ModelPtr& alone = nodeModels_[key.empty() ? fmt::format("#{}", node.id.index) : key];
  if (single) {
    if (!alone) alone = orThrow(single->build());
  } else {
    // Its subgraphs were not widened, so it takes the types that it has in the model.
    for (size_t i = 0; i < reads.size(); ++i) {
      if (!reads[i] || model_.value(reads[i]).weight) continue;
      const ElementType type = roundings_.shapes->of(reads[i]).element;
      feeds[model_.value(reads[i]).name] =
          isHalfType(type) && inputs[i].isTensor() ? orThrow(inputs[i].tensor.cast(type)) : inputs[i];
    }
    if (!alone) {
      ModelEditor editor = ModelEditor::emptyLike(model_);
      copyNodes(model_, {&node.id, 1}, node.outputs, editor);
      for (const ValueId input : editor.mainGraph().inputs) {
        const auto fed = feeds.find(editor.readValue(input).name);
        if (fed != feeds.end()) editor.value(input).declared = typeOf(fed->second, false);
      }
      alone = editor.finish();
    }
    for (const ValueId id : node.outputs) outputNames.push_back(id ? model_.value(id).name : "");
  }
  RunResult run = experiment_.run(alone, feeds, config_);
  if (run.failure) refuse("{} cannot be run alone: {}", model_.displayName(node.id), run.failure->message);
  std::vector<Datum> outputs;
  for (const std::string& name : outputNames) outputs.push_back(run.outputs[name]);
  return single ? single->bySlot(std::move(outputs)) : outputs;
}

void Replay::start(const NamedData& feeds) {
  exact_ = weights_;
  for (const ValueId id : model_.mainGraph().inputs) {
    const auto fed = feeds.find(model_.value(id).name);
    if (fed != feeds.end()) exact_[id.index] = widened(fed->second);
    if (!exact_[id.index]) exact_[id.index].emplace();
  }
  const Observer none;
  Run run(*this, {}, none);
  run.runSteps(true);
  outputs_ = run.outputs();
  std::vector<std::optional<Datum>> values = run.takeValues();
  for (size_t index = 0; index < values.size(); ++index) {
    if (values[index]) exact_[index] = std::move(values[index]);
  }
}

const Tensor* Replay::exact(ValueId id) const {
  const std::optional<Datum>& value = exact_[id.index];
  return value && value->isTensor() && value->tensor.type() == ElementType::Float32 ? &value->tensor : nullptr;
}

NamedData Replay::outputsWith(std::span<const size_t> chosen, const Observer& observer) const {
  Run run(*this, chosen, observer);
  try {
    run.runSteps(false);
    return run.outputs();
  } catch (const Error& error) {
    if (error.cancelled) throw;
    return {};
  }
}

std::pair<Tensor, NarrowRange> Replay::roundedAlone(size_t index, ValueId value) const {
  const RoundedTensor& rounding = roundings_.all[index];
  if (rounding.isHalf()) {
    const WeightPtr& stored = roundedWeights_[value.index];
    const auto [low, high] = limitsOf(rounding.type);
    return {widened(orThrow(stored ? stored->read() : exact(value)->cast(rounding.type))).tensor, {low, high}};
  }
  const QuantizedPair& pair = *std::ranges::find(rounding.pairs, value, &QuantizedPair::result);
  const Observer none;
  const Run run(*this, {}, none);
  const std::map<ValueId, Datum> values = pair.source ? run.valuesIn(pair) : std::map<ValueId, Datum>();
  const auto setting = [&](ValueId id) {
    if (const WeightPtr stored = quantized::constantBehind(model_, id)) return orThrow(stored->read());
    return values.contains(id) ? values.at(id).tensor : run.value(id).tensor;
  };
  const Datum rounded = pair.source ? values.at(value) : widened(orThrow(roundedWeights_[value.index]->read()));
  return {rounded.tensor, narrowRangeOf(rounding.type, setting(pair.scale), setting(pair.zeroPoint))};
}

double Replay::work(const NamedData& feeds) const {
  // What each costs besides the arithmetic.
  constexpr double perStep = 1e5;
  constexpr double perElement = 20;
  InferenceOptions options;
  for (const ValueId id : model_.feedInputs()) {
    const auto fed = feeds.find(model_.value(id).name);
    if (fed != feeds.end() && fed->second.isTensor())
      options.inputs[id] = {fed->second.tensor.dims(), fed->second.tensor};
  }
  const ShapesPtr shapes = orThrow(inferShapes(model_, options, experiment_.quiet()));
  const auto elementsOf = [&](ValueId id) { return id && exact(id) ? static_cast<double>(exact(id)->count()) : 0; };
  double work = 0;
  for (const Step& step : steps_) {
    if (step.pair || !step.node.output(0) || !exact_[step.node.output(0).index]) continue;
    work += perStep + perElement * elementsOf(step.node.output(0));
    if (ops::describe(step.node).cost == ops::Cost::None) continue;
    work += perElement * elementsOf(step.node.input(1));
    work += static_cast<double>(multiplyAddsOf(*shapes, step.node).constant().value_or(0));
  }
  return work;
}

}  // namespace onnxscope::culprits

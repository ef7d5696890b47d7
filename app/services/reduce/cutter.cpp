#include "app/services/reduce/cutter.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "core/shapes/infer.h"
#include "core/shapes/stored.h"
#include "core/tensor/npy.h"

namespace onnxscope {
namespace {

constexpr int64_t mostRecordedBytes = int64_t{1} << 30;

}  // namespace

Cutter::Cutter(ModelPtr model, NamedData feeds, ProviderConfig config, const Experiment& experiment)
    : model_(std::move(model)),
      feeds_(std::move(feeds)),
      config_(std::move(config)),
      experiment_(experiment),
      shapes_(orThrow(inferShapes(*model_, {}, experiment.quiet()))),
      position_(model_->nodeSlots()) {
  int next = 0;
  for (const NodeId id : model_->mainGraph().nodes) position_[id.index] = next++;
}

const StepState& Cutter::stepped() {
  if (!stepper_) stepper_ = experiment_.step(model_, feeds_, config_);
  return stepper_->state();
}

// Only the ends: any other output could hide a fault of buffer re-use or of a fusion.
std::vector<ValueId> Cutter::outputsOf(const std::vector<NodeId>& nodes) const {
  std::unordered_set<ValueId> read;
  for (const NodeId id : nodes) {
    read.insert(model_->node(id).inputs.begin(), model_->node(id).inputs.end());
    read.insert(model_->captures(id).begin(), model_->captures(id).end());
  }
  std::vector<ValueId> outputs;
  for (const NodeId id : nodes) {
    const std::vector<ValueId>& own = model_->node(id).outputs;
    const bool isEnd = std::ranges::none_of(own, [&](ValueId value) { return value && read.contains(value); });
    for (const ValueId value : own)
      if (value && (isEnd || model_->isGraphOutput(value))) outputs.push_back(value);
  }
  return outputs;
}

DeclaredType Cutter::portType(ValueId id, Ports ports) {
  DeclaredType type = toDeclared(shapes_->of(id), *shapes_);
  if (ports == Ports::RanksOnly && type.shape) type.shape.emplace(type.shape->size());
  if (!stepper_ && type.shape && type.element != ElementType::Undefined) return type;
  const auto seen = stepped().observed.find(id);
  if (seen != stepped().observed.end() && seen->second.kind == Datum::Kind::Tensor) {
    const size_t rank = seen->second.dims.size();
    if (!type.shape || type.shape->size() != rank) type.shape.emplace(rank);
    return {ValueKind::Tensor, seen->second.type, type.shape};
  }
  return type.element == ElementType::Undefined ? DeclaredType{} : type;
}

const std::optional<Datum>& Cutter::recorded(ValueId id) {
  if (recordedBytes_ > mostRecordedBytes) {
    recorded_.clear();
    recordedBytes_ = 0;
  }
  const auto [entry, isNew] = recorded_.try_emplace(id);
  if (isNew && stepped().observed.contains(id))
    entry->second = Experiment::optional(stepper_->value(id, experiment_.quiet()));
  if (isNew && entry->second) recordedBytes_ += byteSize(*entry->second);
  return entry->second;
}

bool Cutter::feedInputs(ModelEditor& editor, Ports ports, bool mustRun, NamedData& feeds) {
  Graph& graph = editor.mainGraph();
  for (const ValueId copy : std::exchange(graph.inputs, {})) {
    Value& input = editor.value(copy);
    const ValueId id = model_->findValue(input.name);
    if (!id || model_->isDangling(id)) continue;
    if (!model_->producer(id)) {
      if (const auto feed = feeds_.find(input.name); feed != feeds_.end()) feeds.insert(*feed);
    } else if (const WeightPtr constant = model_->storedData(id); constant && model_->header().irVersion >= 4) {
      input.weight = constant;
      graph.initializers.push_back(copy);
      continue;
    } else {
      input.declared = portType(id, ports);
      const std::optional<Datum>& datum = recorded(id);
      const bool isSavable = datum && datum->isTensor() && numpyTypeFor(datum->tensor.type()) == datum->tensor.type();
      if (isSavable) feeds[input.name] = *datum;
      if (mustRun ? !isSavable : input.declared.kind == ValueKind::Unknown) return false;
    }
    graph.inputs.push_back(copy);
  }
  return true;
}

std::optional<Piece> Cutter::cut(std::vector<NodeId> nodes, Ports ports, bool mustRun) {
  std::ranges::sort(nodes, {}, [&](NodeId id) { return position_[id.index]; });
  const std::vector<ValueId> outputs = outputsOf(nodes);
  ModelEditor editor = ModelEditor::emptyLike(*model_);
  copyNodes(*model_, nodes, outputs, editor);
  for (size_t i = 0; i < outputs.size(); ++i) {
    DeclaredType& declared = editor.value(editor.mainGraph().outputs[i]).declared;
    if (declared.kind == ValueKind::Unknown) declared = portType(outputs[i], Ports::RanksOnly);
  }
  NamedData feeds;
  if (!feedInputs(editor, ports, mustRun, feeds)) return std::nullopt;
  return Piece{editor.finish(), std::move(feeds)};
}

}  // namespace onnxscope

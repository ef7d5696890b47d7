#include "providers/worker/stepping/interpreter.h"

#include <algorithm>
#include <unordered_set>

#include "core/base/text.h"
#include "core/model/editor.h"
#include "core/model/library/calls.h"
#include "providers/api/node_model.h"
#include "providers/api/non_finite.h"
#include "providers/api/references.h"
#include "providers/api/runtime_copy.h"
#include "providers/worker/stepping/containers.h"
#include "providers/worker/stepping/fault.h"

namespace onnxscope {
namespace {

using Stage = RunFailure::Stage;

std::vector<StepValue> stepValuesOf(std::vector<Datum> data) {
  return {std::make_move_iterator(data.begin()), std::make_move_iterator(data.end())};
}

}  // namespace

Interpreter::Interpreter(const Program& program, int64_t budget)
    : program_(program),
      model_(*program.model),
      dynamism_(model_),
      values_(model_.valueSlots(), budget),
      lastUsedBy_(model_.nodeSlots()),
      isDone_(model_.nodeSlots()),
      callsEnd_(checkCalls(model_)) {
  for (const GraphId graph : model_.allGraphs()) planReleases(model_.graph(graph));
  for (const ValueId input : model_.mainGraph().inputs) {
    const auto feed = input ? program.feeds.find(model_.value(input).name) : program.feeds.end();
    if (feed != program.feeds.end()) values_.write(input, feed->second, 0);
  }
  frames_.push_back({model_.sortedNodes(model_.mainGraph().id)});
  checkpoints_.push_back({0, 0, {}});
  checkOutputs();
}

void Interpreter::planReleases(const Graph& graph) {
  std::unordered_set<ValueId> usedLater(graph.outputs.begin(), graph.outputs.end());
  const auto nodes = model_.sortedNodes(graph.id);
  for (auto id = nodes.rbegin(); id != nodes.rend(); ++id) {
    const Node& node = model_.node(*id);
    for (const auto values : {std::span(node.inputs), std::span(node.outputs), model_.captures(*id)}) {
      for (const ValueId value : values) {
        if (!value || model_.value(value).graph != graph.id) continue;
        if (usedLater.insert(value).second) lastUsedBy_[id->index].push_back(value);
      }
    }
  }
}

NodeId Interpreter::next() const {
  const Frame& frame = frames_.back();
  return frame.cursor < frame.nodes.size() ? frame.nodes[frame.cursor] : NodeId{};
}

std::vector<StepFrame> Interpreter::frames() const {
  std::vector<StepFrame> frames;
  for (size_t i = 1; i < frames_.size(); ++i) {
    const Frame& caller = frames_[i - 1];
    frames.push_back({caller.nodes[caller.cursor], frames_[i].flow->body().id, frames_[i].flow->iteration()});
  }
  return frames;
}

void Interpreter::step() {
  const Frame& main = frames_.front();
  if (program_.announce)
    program_.announce(next(), position_, static_cast<float>(main.cursor) / static_cast<float>(main.nodes.size()));
  values_.trim();
  justDone_.clear();
  justMadeNonFinite_ = false;
  ++position_;
  try {
    const Node& node = bind(model_.node(next()));
    std::vector<StepValue> inputs;
    for (const ValueId input : node.inputs) inputs.push_back(read(input));
    if (auto flow = startControlFlow(model_, node, inputs)) {
      enter(node, std::move(flow));
    } else {
      complete(compute(node.id, inputs));
    }
    settle();
  } catch (const Fault& fault) {
    // A fault between two passes is that of the node around the body.
    if (!next()) frames_.pop_back();
    failure_ = {fault.stage, fault.message, next(), fault.value, true};
    return;
  }
  if (depth() == 0) checkpoints_.push_back({position_, done_.size(), last_});
  checkOutputs();
}

void Interpreter::checkOutputs() try {
  if (next()) return;
  for (const ValueId output : model_.mainGraph().outputs) read(output);
} catch (const Fault& fault) {
  failure_ = {fault.stage, fault.message, {}, fault.value};
}

bool Interpreter::rewind(int64_t position) {
  const auto after = std::ranges::upper_bound(checkpoints_, position, {}, &Checkpoint::position);
  const Checkpoint target = *std::prev(after);
  if (!values_.rewind(target.position)) return false;
  checkpoints_.erase(after, checkpoints_.end());
  frames_.resize(1);
  frames_.front().cursor = checkpoints_.size() - 1;
  for (size_t i = target.done; i < done_.size(); ++i) isDone_[done_[i].index] = false;
  done_.resize(target.done);
  position_ = target.position;
  last_ = target.last;
  failure_.reset();
  return true;
}

StepValue Interpreter::read(ValueId id) {
  if (!id) return {};
  if (const StepValue* kept = values_.find(id)) return *kept;
  const Value& value = model_.value(id);
  if (value.weight) {
    const Result<Tensor> tensor = value.weight->read();
    if (!tensor) throw Fault{tensor.error().message, id, Stage::Load};
    values_.cache(id, *tensor, position_);
    return *tensor;
  }
  if (model_.producer(id)) {
    throw Fault{fmt::format("{} is needed before it can be computed: the graph has a cycle.", value.name), id,
                Stage::Load};
  }
  if (model_.isDangling(id)) {
    throw Fault{fmt::format("{} is not a graph input, an initializer or the output of a node.", value.name), id,
                Stage::Load};
  }
  if (value.declared.kind == ValueKind::Optional) return {};
  throw Fault{fmt::format("The input {} was not fed.", value.name), id, Stage::Feed};
}

// Fills in the attributes of the calling node, and seeds a random node differently for each pass and call.
const Node& Interpreter::bind(const Node& node) {
  if (!takesSeed(model_, node) && !hasReferences(node)) return node;
  Node& copy = boundNodes_[node.id] = withReferencesBound(node, frames_.back().caller, frames_.back().function);
  if (takesSeed(model_, copy) && (depth() > 0 || !copy.attribute("seed"))) {
    constexpr int64_t exactInFloat = 1 << 23;
    setSeed(copy, seedOf(model_, copy) + (depth() > 0 ? position_ % exactInFloat : 0));
  }
  return copy;
}

const Node& Interpreter::bound(NodeId id) const {
  const auto copy = boundNodes_.find(id);
  return copy == boundNodes_.end() ? model_.node(id) : copy->second;
}

std::vector<StepValue> Interpreter::compute(NodeId id, const std::vector<StepValue>& inputs) {
  const Node& node = bound(id);
  if (node.is("Constant") && node.output(0)) {
    if (const WeightPtr constant = model_.constant(node.output(0))) return {orFault(constant->read())};
  }
  if (std::optional<StepValue> result = runContainerOperator(node, inputs)) return {*std::move(result)};
  if (std::ranges::none_of(node.outputs, &ValueId::operator bool)) return std::vector<StepValue>(node.outputs.size());
  if (!node.subgraphs().empty()) return stepValuesOf(computeWithBodies(node));
  std::vector<Datum> data;
  for (const StepValue& input : inputs) data.push_back(input.datum());
  return stepValuesOf(orFault(program_.provider->stepNode(model_, node, model_.opsetOf(node), data, dynamism_)));
}

// SequenceMap, BeamSearch and the like run as a model of their own.
std::vector<Datum> Interpreter::computeWithBodies(const Node& node) {
  std::vector<ValueId> outputs = node.outputs;
  std::erase(outputs, ValueId{});
  ModelEditor editor = ModelEditor::emptyLike(model_);
  copyNodes(model_, {&node.id, 1}, outputs, editor);
  std::map<std::string_view, ValueId> sources;
  for (const auto values : {std::span(node.inputs), model_.captures(node.id)}) {
    for (const ValueId value : values) {
      if (value) sources.emplace(model_.value(value).name, value);
    }
  }
  NamedData feeds;
  for (const ValueId id : editor.mainGraph().inputs) {
    Value& input = editor.value(id);
    if (input.weight) continue;
    const Datum& feed = feeds[input.name] = read(sources.at(input.name)).datum();
    // Only its declaration tells what an empty sequence is a sequence of.
    if (input.declared.kind != ValueKind::Sequence || !feed.items.empty()) input.declared = typeOf(feed, true);
  }
  RunResult result = orFault(program_.provider->run(withSeeds(editor.finish()), feeds, {}));
  if (result.failure) throw Fault{result.failure->message};
  std::vector<Datum> results;
  for (const ValueId output : node.outputs)
    results.push_back(output ? result.outputs[model_.value(output).name] : Datum());
  return results;
}

void Interpreter::enter(const Node& node, std::unique_ptr<ControlFlow> flow) {
  const Graph& body = flow->body();
  if (body.function && !callsEnd_) throw Fault{callsEnd_.error().message, {}, Stage::Load};
  const auto nodes = model_.sortedNodes(body.id);
  const Frame& outer = frames_.back();
  frames_.push_back({nodes, nodes.size(), std::move(flow), body.function ? &node : outer.caller,
                     body.function ? &*body.function : outer.function});
  beginPass();
}

// Starts the innermost body again, or leaves it.
void Interpreter::beginPass() {
  Frame& frame = frames_.back();
  const Graph& body = frame.flow->body();
  if (std::optional<std::vector<StepValue>> inputs = frame.flow->beginPass()) {
    for (size_t i = 0; i < inputs->size(); ++i) {
      if (body.inputs[i]) values_.write(body.inputs[i], std::move((*inputs)[i]), position_);
    }
    frame.cursor = 0;
    return;
  }
  std::vector<StepValue> results = frame.flow->results();
  for (const auto& values : {body.inputs, body.outputs}) {
    for (const ValueId value : values) {
      if (value && model_.value(value).graph == body.id) values_.release(value, position_);
    }
  }
  frames_.pop_back();
  complete(std::move(results));
}

void Interpreter::settle() {
  while (depth() > 0 && !next()) {
    ControlFlow& flow = *frames_.back().flow;
    std::vector<StepValue> outputs;
    for (const ValueId output : flow.body().outputs) outputs.push_back(read(output));
    flow.endPass(std::move(outputs));
    beginPass();
  }
}

void Interpreter::complete(std::vector<StepValue> outputs) {
  const Node& node = model_.node(next());
  if (outputs.size() < node.outputs.size()) {
    throw Fault{
        fmt::format("The node lists {}, but gives {}.", counted(node.outputs.size(), "output"), outputs.size())};
  }
  for (size_t slot = 0; slot < node.outputs.size(); ++slot) {
    if (node.outputs[slot]) values_.write(node.outputs[slot], std::move(outputs[slot]), position_);
  }
  // Now, since the next pass of a loop rebinds the node's inputs.
  justMadeNonFinite_ |=
      madeNonFinite(model_, node, [this](ValueId id) -> const Observation& { return values_.observation(id); });
  for (const ValueId value : lastUsedBy_[node.id.index]) values_.release(value, position_);
  if (!isDone_[node.id.index]) done_.push_back(node.id);
  isDone_[node.id.index] = true;
  justDone_.push_back(last_ = node.id);
  ++frames_.back().cursor;
}

}  // namespace onnxscope

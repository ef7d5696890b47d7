#include <algorithm>

#include "core/model/model.h"
#include "providers/api/run.h"
#include "providers/eigen/kernels/call.h"

namespace onnxscope::eigen {
namespace {

const Graph& subgraph(const Call& call, const char* name, size_t inputs, size_t outputs) {
  const GraphId id = call.node.graphAttribute(name);
  require(call.model.contains(id), "the attribute {} must hold a graph", name);
  const Graph& graph = call.model.graph(id);
  // Old exports list a graph's weights after its inputs.
  const bool inputsFit = graph.inputs.size() >= inputs &&
                         std::ranges::all_of(std::span(graph.inputs).subspan(inputs),
                                             [&](ValueId input) { return call.model.value(input).weight != nullptr; });
  require(inputsFit, "{} has {} inputs, but the node gives it {}", name, graph.inputs.size(), inputs);
  require(graph.outputs.size() == outputs, "{} has {} outputs, but the node needs {}", name, graph.outputs.size(),
          outputs);
  return graph;
}

std::vector<Datum> runIteration(const Call& call, const Graph& body, std::vector<Datum> inputs, int64_t iteration) {
  try {
    return call.runGraph(body.id, std::move(inputs));
  } catch (RunFailure& failure) {
    failure.message += fmt::format(" (in iteration {} of a {})", iteration, call.node.opType);
    throw;
  }
}

// What each iteration gave for the last outputs of a body.
class Collected {
 public:
  Collected(const Call& call, const Graph& body, size_t count) : call_(call), body_(body), lists_(count) {}

  // Takes them off the end of `results`.
  void add(std::vector<Datum>& results) {
    for (size_t i = lists_.size(); i-- > 0; results.pop_back()) {
      require(results.back().isTensor(), "the body's output \"{}\" must be a tensor, to be stacked", valueOf(i).name);
      lists_[i].push_back(std::move(results.back().tensor));
    }
  }

  Tensor stack(size_t index, int64_t axis = 0, bool reverse = false) {
    std::vector<Tensor>& list = lists_[index];
    if (reverse) std::ranges::reverse(list);
    if (!list.empty()) return stacked(list, checkedAxis(axis, list.front().rank() + 1));
    const DeclaredType& declared = valueOf(index).declared;
    Dims dims;
    for (const DeclaredDim& dim : declared.shape.value_or(std::vector<DeclaredDim>{})) {
      dims.push_back(std::max<int64_t>(dim.size.value_or(0), 0));
    }
    return allocate(declared.element == ElementType::Undefined ? ElementType::Float32 : declared.element,
                    inserted(dims, declared.shape ? checkedAxis(axis, static_cast<int>(dims.size()) + 1) : 0, 0));
  }

 private:
  const Value& valueOf(size_t index) const {
    return call_.model.value(body_.outputs[body_.outputs.size() - lists_.size() + index]);
  }

  const Call& call_;
  const Graph& body_;
  std::vector<std::vector<Tensor>> lists_;
};

void ifKernel(Call& call) {
  const char* branch = call.single(0).integer(0) != 0 ? "then_branch" : "else_branch";
  call.outputs = call.runGraph(subgraph(call, branch, 0, call.outputs.size()).id, {});
}

void loop(Call& call) {
  call.inputs.resize(std::max<size_t>(call.inputs.size(), 2));
  const size_t carried = call.inputs.size() - 2;
  require(call.outputs.size() >= carried, "the node carries {} values, but has only {} outputs", carried,
          call.outputs.size());
  const Graph& body = subgraph(call, "body", carried + 2, call.outputs.size() + 1);
  const int64_t trips = call.has(0) ? call.single(0).integer(0) : INT64_MAX;
  // The condition, then the carried values.
  std::vector<Datum> state = {call.has(1) ? call.single(1) : scalarOf(1, ElementType::Bool)};
  std::move(call.inputs.begin() + 2, call.inputs.end(), std::back_inserter(state));
  Collected collected(call, body, call.outputs.size() - carried);
  for (int64_t trip = 0; trip < trips && state.front().tensor.integer(0) != 0; ++trip) {
    state.emplace(state.begin(), integerTensor({trip}, {}));
    state = runIteration(call, body, std::move(state), trip);
    const Tensor& condition = state.front().tensor;
    if (condition.type() != ElementType::Bool || condition.count() != 1) {
      reject("the body's first output is the condition and must be one bool, but is {}", datumText(state.front()));
    }
    collected.add(state);
  }
  for (size_t i = 0; i < call.outputs.size(); ++i) {
    call.outputs[i] = i < carried ? std::move(state[i + 1]) : collected.stack(i - carried);
  }
}

Dims listFor(const Call& call, const char* name, size_t count) {
  Dims values = call.integers(name, Dims(count));
  require(values.size() == count, "{} {} must have {} entries", name, values, count);
  return values;
}

// `inputs` are the states, then the scanned tensors.
std::vector<Datum> scanOnce(const Call& call, const std::vector<Tensor>& inputs, size_t scanned) {
  const size_t states = inputs.size() - scanned;
  require(call.outputs.size() >= states, "the node has {} states, but only {} outputs", states, call.outputs.size());
  const size_t gathered = call.outputs.size() - states;
  const Graph& body = subgraph(call, "body", inputs.size(), call.outputs.size());
  const Dims backwards = listFor(call, call.opset < 9 ? "directions" : "scan_input_directions", scanned);
  Dims axes = listFor(call, "scan_input_axes", scanned);
  Dims lengths;
  for (size_t i = 0; i < scanned; ++i) {
    axes[i] = checkedAxis(axes[i], inputs[states + i].rank());
    lengths.push_back(inputs[states + i].dims()[axes[i]]);
  }
  const int64_t length = lengths.front();
  require(lengths == Dims(scanned, length), "the scanned inputs must have one length, but have {}", lengths);
  std::vector<Datum> state(inputs.data(), inputs.data() + states);
  Collected collected(call, body, gathered);
  for (int64_t step = 0; step < length; ++step) {
    for (size_t i = 0; i < scanned; ++i) {
      state.emplace_back(
          picked(inputs[states + i], static_cast<int>(axes[i]), backwards[i] ? length - 1 - step : step));
    }
    state = runIteration(call, body, std::move(state), step);
    collected.add(state);
  }
  const Dims outputAxes = listFor(call, "scan_output_axes", gathered);
  const Dims reversed = listFor(call, "scan_output_directions", gathered);
  for (size_t i = 0; i < gathered; ++i) state.emplace_back(collected.stack(i, outputAxes[i], reversed[i] != 0));
  return state;
}

// In opset 8 every tensor has a batch axis, and each of its entries may have its own length.
void scanBatches(Call& call, const std::vector<Tensor>& inputs, size_t scanned) {
  const size_t states = inputs.size() - scanned;
  const Dims front = part(call.inputOfLeastRank(inputs.size(), 2).dims(), 0, 2);
  require(front[0] > 0, "the batch is empty, so the results have no shape");
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Dims shared = part(front, 0, i < states ? 1 : 2);
    require(part(inputs[i].dims(), 0, shared.size()) == shared, "{} must start with {}", call.operand(i + 1), shared);
  }
  Collected collected(call, subgraph(call, "body", inputs.size(), call.outputs.size()), call.outputs.size());
  for (int64_t batch = 0; batch < front[0]; ++batch) {
    const int64_t length = call.has(0) ? call.inputOfShape(0, {front[0]}).integer(batch) : front[1];
    require(length >= 0 && length <= front[1], "sequence_lens holds {}, but there are {} steps", length, front[1]);
    std::vector<Tensor> entries;
    for (const Tensor& input : inputs) entries.push_back(picked(input, 0, batch));
    for (size_t i = states; i < entries.size(); ++i) entries[i] = sliced(entries[i], 0, 0, length);
    std::vector<Datum> results = scanOnce(call, entries, scanned);
    for (size_t i = states; i < results.size(); ++i) {
      Tensor padded = zeros(results[i].tensor.type(), with(results[i].tensor.dims(), 0, front[1]));
      paste(results[i].tensor, padded, 0);
      results[i] = padded;
    }
    collected.add(results);
  }
  for (size_t i = 0; i < call.outputs.size(); ++i) call.outputs[i] = collected.stack(i);
}

void scan(Call& call) {
  std::vector<Tensor> inputs;
  for (size_t i = call.opset < 9 ? 1 : 0; i < call.inputs.size(); ++i) inputs.push_back(call.input(i));
  const int64_t scanned = call.positive("num_scan_inputs");
  require(scanned <= std::ssize(inputs), "num_scan_inputs is {}, but there are only {} inputs", scanned, inputs.size());
  if (call.opset < 9) return scanBatches(call, inputs, scanned);
  call.outputs = scanOnce(call, inputs, scanned);
}

void sequenceMap(Call& call) {
  const Graph& body = subgraph(call, "body", call.inputs.size(), call.outputs.size());
  const int64_t length = std::ssize(call.sequence(0));
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    require(call.inputs[i].isTensor() || std::ssize(call.sequence(i)) == length, "{} must be as long as {}",
            call.operand(i), call.operand(0));
  }
  for (Datum& output : call.outputs) output.kind = Datum::Kind::Sequence;
  for (int64_t step = 0; step < length; ++step) {
    std::vector<Datum> inputs;
    for (const Datum& input : call.inputs) inputs.push_back(input.isTensor() ? input : input.items[step]);
    std::vector<Datum> results = runIteration(call, body, std::move(inputs), step);
    for (size_t i = 0; i < results.size(); ++i) call.outputs[i].items.push_back(std::move(results[i]));
  }
}

constexpr NamedKernel controlFlowTable[] = {
    {"If", ifKernel}, {"Loop", loop}, {"Scan", scan}, {"SequenceMap", sequenceMap}};

}  // namespace

KernelTable controlFlowKernels() { return controlFlowTable; }

}  // namespace onnxscope::eigen

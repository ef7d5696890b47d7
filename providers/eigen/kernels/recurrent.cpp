// RNN, GRU and LSTM. They differ only in what one step does with its gates.
#include <algorithm>
#include <cctype>
#include <cmath>

#include "providers/eigen/kernels/call.h"

namespace onnxscope::eigen {
namespace {

enum RecurrentSlot : size_t { X, W, R, B, Lengths, InitialH, InitialC, Peepholes };

struct Activation {
  std::string_view name;
  double (*function)(double x, double alpha, double beta);
  int parameters = 0;
  double alpha = 0;
  double beta = 0;
  std::optional<UnaryOp> vectorised;
  double clip = INFINITY;

  Tensor unclipped(Tensor x) const {
    if (vectorised && x.type() == ElementType::Float32) return mapped(*vectorised, x);
    return mapped(x, x.type(), [this](double value) { return function(value, alpha, beta); });
  }

  Tensor operator()(Tensor x) const {
    if (std::isfinite(clip)) x = mapped(x, x.type(), [this](double value) { return std::clamp(value, -clip, clip); });
    return unclipped(std::move(x));
  }
};

constexpr Activation knownActivations[] = {
    {"relu", [](double x, double, double) { return std::max(x, 0.); }},
    {.name = "tanh", .function = [](double x, double, double) { return std::tanh(x); }, .vectorised = UnaryOp::Tanh},
    {.name = "sigmoid",
     .function = [](double x, double, double) { return 1 / (1 + std::exp(-x)); },
     .vectorised = UnaryOp::Sigmoid},
    {"affine", [](double x, double a, double b) { return a * x + b; }, 2, 1},
    {"leakyrelu", [](double x, double a, double) { return x < 0 ? a * x : x; }, 1, 0.01},
    {"thresholdedrelu", [](double x, double a, double) { return x >= a ? x : 0; }, 1, 1},
    {"scaledtanh", [](double x, double a, double b) { return a * std::tanh(b * x); }, 2, 1, 1},
    {"hardsigmoid", [](double x, double a, double b) { return std::clamp(a * x + b, 0., 1.); }, 2, 0.2, 0.5},
    {"elu", [](double x, double a, double) { return x < 0 ? a * std::expm1(x) : x; }, 1, 1},
    {"softsign", [](double x, double, double) { return x / (1 + std::abs(x)); }},
    {"softplus", [](double x, double, double) { return std::max(x, 0.) + std::log1p(std::exp(-std::abs(x))); }},
};

Tensor sum(Tensor a, const Tensor& b) { return combined(BinaryOp::Add, std::move(a), b); }
Tensor times(Tensor a, const Tensor& b) { return combined(BinaryOp::Mul, std::move(a), b); }

// One direction of a layer, and its state.
struct Cell {
  const Call& call;
  int64_t size;
  std::span<const Activation> activations;
  Tensor recurrence;  // [size, gates * size].
  Tensor recurrenceBias;
  Tensor peepholes;
  Tensor hidden;  // [batch, size], as is `memory`.
  Tensor memory;

  Tensor recurrentGates(const Tensor& state) const { return sum(matrixProduct(state, recurrence), recurrenceBias); }
  Tensor gate(const Tensor& gates, int index) const { return sliced(gates, gates.rank() - 1, index * size, size); }
};

// `inputGates` is the step's input times W, with its bias. A step replaces the state's tensors and never writes to
// them.
using Step = void (*)(Cell& cell, const Tensor& inputGates);

void rnnStep(Cell& cell, const Tensor& inputGates) {
  cell.hidden = cell.activations[0](sum(cell.recurrentGates(cell.hidden), inputGates));
}

void gruStep(Cell& cell, const Tensor& inputGates) {
  const Tensor recurrent = cell.recurrentGates(cell.hidden);
  const auto opened = [&](int index) {
    return cell.activations[0](sum(cell.gate(inputGates, index), cell.gate(recurrent, index)));
  };
  const Tensor remembered = cell.call.flag("linear_before_reset")
                                ? times(opened(1), cell.gate(recurrent, 2))
                                : cell.gate(cell.recurrentGates(times(opened(1), cell.hidden)), 2);
  const Tensor candidate = cell.activations[1](sum(cell.gate(inputGates, 2), remembered));
  cell.hidden = sum(times(combined(BinaryOp::Sub, cell.hidden, candidate), opened(0)), candidate);
}

void lstmStep(Cell& cell, const Tensor& inputGates) {
  enum Gate { Input, Output, Forget, Candidate };
  const Tensor gates = sum(cell.recurrentGates(cell.hidden), inputGates);
  const auto opened = [&](Gate index) {
    Tensor gate = cell.gate(gates, index);
    if (cell.call.has(Peepholes)) gate = sum(std::move(gate), times(cell.memory, cell.gate(cell.peepholes, index)));
    return cell.activations[0](std::move(gate));
  };
  const Tensor input = opened(Input);
  Tensor forget =
      cell.call.flag("input_forget") ? combined(BinaryOp::Sub, scalarOf(1, input.type()), input) : opened(Forget);
  cell.memory =
      sum(times(std::move(forget), cell.memory), times(cell.activations[1](cell.gate(gates, Candidate)), input));
  cell.hidden = times(opened(Output), cell.activations[2].unclipped(cell.memory));
}

std::vector<Activation> activationsOf(const Call& call, const std::vector<std::string>& defaults, int64_t directions) {
  std::vector<std::string> names = call.texts("activations");
  const size_t count = defaults.size() * directions;
  require(names.empty() || names.size() >= count, "activations has {} entries, but needs {}", names.size(), count);
  const std::vector<float> alphas = call.reals("activation_alpha");
  const std::vector<float> betas = call.reals("activation_beta");
  std::vector<Activation> activations;
  for (size_t i = 0, alpha = 0, beta = 0; i < count; ++i) {
    std::string name = names.empty() ? defaults[i % defaults.size()] : names[i];
    for (char& letter : name) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    const Activation* known = std::ranges::find(knownActivations, name, &Activation::name);
    require(known != std::end(knownActivations), "\"{}\" is not an activation that ONNX defines", name);
    Activation& activation = activations.emplace_back(*known);
    if (known->parameters > 0 && alpha < alphas.size()) activation.alpha = alphas[alpha++];
    if (known->parameters > 1 && beta < betas.size()) activation.beta = betas[beta++];
    activation.clip = call.real("clip", INFINITY);
    require(activation.clip > 0, "clip is {}, but must be positive", activation.clip);
  }
  return activations;
}

Tensor inputOrZeros(const Call& call, size_t slot, const Dims& dims) {
  const ElementType type = realCarrierOf(call.input(X).type());
  return call.has(slot) ? converted(call.inputOfShape(slot, dims), type) : zeros(type, dims);
}

// Runs one direction and returns its hidden states, [steps, batch, size], which are 0 past the end of a sequence.
Tensor runDirection(Cell& cell, Step step, const Tensor& inputGates, const Dims& lengths, bool reverse) {
  const int64_t steps = inputGates.dims()[0];
  Tensor states = zeros(inputGates.type(), Dims{steps} + cell.hidden.dims());
  for (int64_t i = 0; i < steps && states.count() > 0; ++i) {
    const int64_t time = reverse ? steps - 1 - i : i;
    const Tensor hidden = cell.hidden;
    const Tensor memory = cell.memory;
    step(cell, picked(inputGates, 0, time));
    for (int64_t row = 0; row < std::ssize(lengths); ++row) {
      const int64_t at = row * cell.size;
      if (time < lengths[row]) {
        Copier(cell.hidden, states)(at, time * hidden.count() + at, cell.size);
        continue;
      }
      Copier(hidden, cell.hidden)(at, at, cell.size);
      if (step == lstmStep) Copier(memory, cell.memory)(at, at, cell.size);
    }
  }
  return states;
}

void recurrent(Call& call, Step step, int64_t gates, const std::vector<std::string>& defaultActivations) {
  const bool batchFirst = call.flag("layout");
  const auto relaid = [&](const Tensor& t) { return batchFirst ? axisMoved(t, 0, 1) : t; };
  const ElementType type = call.inputOfRank(X, 3).type();
  const Tensor x = relaid(converted(call.input(X), realCarrierOf(type)));
  const int64_t batch = x.dims()[1];
  const std::string_view direction = call.choice("direction", {"forward", "reverse", "bidirectional"});
  const int64_t directions = direction == "bidirectional" ? 2 : 1;
  const int64_t size = call.positive("hidden_size", call.inputOfRank(R, 3).dims()[2]);
  const int64_t width = checkedProduct(gates, size);
  const Tensor w = inputOrZeros(call, W, {directions, width, x.dims()[2]});
  const Tensor r = inputOrZeros(call, R, {directions, width, size});
  const Tensor bias = inputOrZeros(call, B, {directions, 2 * width});
  const Tensor peepholes = inputOrZeros(call, Peepholes, {directions, 3 * size});
  const Dims stateDims = batchFirst ? Dims{batch, directions, size} : Dims{directions, batch, size};
  const Tensor hidden = relaid(inputOrZeros(call, InitialH, stateDims));
  const Tensor memory = relaid(inputOrZeros(call, InitialC, stateDims));
  const Dims lengths = call.has(Lengths) ? call.inputOfShape(Lengths, {batch}).integers() : Dims(batch, x.dims()[0]);
  for (const int64_t length : lengths) {
    require(length >= 0 && length <= x.dims()[0], "sequence_lens holds {}, but {} has {} steps", length,
            call.operand(X), x.dims()[0]);
  }
  const std::vector<Activation> activations = activationsOf(call, defaultActivations, directions);
  std::array<std::vector<Tensor>, 3> results;
  for (int64_t d = 0; d < directions; ++d) {
    const std::vector<Tensor> biases = splitInto(picked(bias, 0, d), 0, {width, width});
    Cell cell{call,
              size,
              std::span(activations).subspan(d * defaultActivations.size()),
              permuted(picked(r, 0, d), {1, 0}),
              biases[1],
              picked(peepholes, 0, d),
              picked(hidden, 0, d),
              picked(memory, 0, d)};
    const Tensor inputGates = sum(matrixProduct(x, picked(w, 0, d), true), biases[0]);
    results[0].push_back(runDirection(cell, step, inputGates, lengths, d == 1 || direction == "reverse"));
    results[1].push_back(cell.hidden);
    results[2].push_back(cell.memory);
  }
  const Tensor y = stacked(results[0], 1);
  call.output(batchFirst ? axisMoved(y, 2, 0) : y, type);
  for (const size_t slot : {1, 2}) call.output(slot, converted(relaid(stacked(results[slot], 0)), type));
}

constexpr NamedKernel recurrentTable[] = {
    {"GRU", [](Call& call) { recurrent(call, gruStep, 3, {"Sigmoid", "Tanh"}); }},
    {"LSTM", [](Call& call) { recurrent(call, lstmStep, 4, {"Sigmoid", "Tanh", "Tanh"}); }},
    {"RNN", [](Call& call) { recurrent(call, rnnStep, 1, {"Tanh"}); }},
};

}  // namespace

KernelTable recurrentKernels() { return recurrentTable; }

}  // namespace onnxscope::eigen

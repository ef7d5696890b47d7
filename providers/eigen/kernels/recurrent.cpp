// RNN, GRU and LSTM, in double. They differ only in what one step does with its gates.
#include <algorithm>
#include <cctype>
#include <cmath>

#include "providers/eigen/kernels/call.h"

namespace onnxscope::eigen {
namespace {

enum Slot : size_t { X, W, R, B, Lengths, InitialH, InitialC, Peepholes };

struct Activation {
  std::string_view name;
  double (*function)(double x, double alpha, double beta);
  int parameters = 0;
  double alpha = 0;
  double beta = 0;
  double clip = INFINITY;

  double operator()(double x) const { return function(std::clamp(x, -clip, clip), alpha, beta); }
};

constexpr Activation knownActivations[] = {
    {"relu", [](double x, double, double) { return std::max(x, 0.); }},
    {"tanh", [](double x, double, double) { return std::tanh(x); }},
    {"sigmoid", [](double x, double, double) { return 1 / (1 + std::exp(-x)); }},
    {"affine", [](double x, double a, double b) { return a * x + b; }, 2, 1},
    {"leakyrelu", [](double x, double a, double) { return x < 0 ? a * x : x; }, 1, 0.01},
    {"thresholdedrelu", [](double x, double a, double) { return x >= a ? x : 0; }, 1, 1},
    {"scaledtanh", [](double x, double a, double b) { return a * std::tanh(b * x); }, 2, 1, 1},
    {"hardsigmoid", [](double x, double a, double b) { return std::clamp(a * x + b, 0., 1.); }, 2, 0.2, 0.5},
    {"elu", [](double x, double a, double) { return x < 0 ? a * std::expm1(x) : x; }, 1, 1},
    {"softsign", [](double x, double, double) { return x / (1 + std::abs(x)); }},
    {"softplus", [](double x, double, double) { return std::max(x, 0.) + std::log1p(std::exp(-std::abs(x))); }},
};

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

  Tensor recurrentGates(const Tensor& state) const {
    return combined(BinaryOp::Add, matrixProduct(state, recurrence), recurrenceBias);
  }
};

// `inputGates` is the step's input times W, with its bias. A step replaces the state's tensors and never writes to
// them.
using Step = void (*)(Cell& cell, const Tensor& inputGates);

void rnnStep(Cell& cell, const Tensor& inputGates) {
  cell.hidden = mapped(combined(BinaryOp::Add, cell.recurrentGates(cell.hidden), inputGates), ElementType::Float64,
                       cell.activations[0]);
}

void gruStep(Cell& cell, const Tensor& inputGates) {
  const Tensor recurrent = cell.recurrentGates(cell.hidden);
  const auto gate = [&](const Tensor& gates, int index) { return sliced(gates, 1, index * cell.size, cell.size); };
  const auto activated = [&](int index, const Tensor& recurrentPart, const Activation& activation) {
    return mapped(combined(BinaryOp::Add, gate(inputGates, index), recurrentPart), ElementType::Float64, activation);
  };
  const Tensor update = activated(0, gate(recurrent, 0), cell.activations[0]);
  const Tensor reset = activated(1, gate(recurrent, 1), cell.activations[0]);
  const Tensor remembered = cell.call.flag("linear_before_reset")
                                ? combined(BinaryOp::Mul, reset, gate(recurrent, 2))
                                : gate(cell.recurrentGates(combined(BinaryOp::Mul, reset, cell.hidden)), 2);
  const Tensor candidate = activated(2, remembered, cell.activations[1]);
  cell.hidden = combined(BinaryOp::Add,
                         combined(BinaryOp::Mul, combined(BinaryOp::Sub, cell.hidden, candidate), update), candidate);
}

void lstmStep(Cell& cell, const Tensor& inputGates) {
  const Tensor gates = combined(BinaryOp::Add, cell.recurrentGates(cell.hidden), inputGates);
  const bool coupled = cell.call.flag("input_forget");
  const int64_t size = cell.size;
  const Activation& squash = cell.activations[0];
  cell.hidden = allocate<double>(cell.hidden.dims());
  cell.memory = cell.memory.clone();
  for (int64_t at = 0; at < cell.hidden.count(); ++at) {
    // Both are in the order input, output, forget.
    const double* gate = &gates.as<double>()[at / size * 4 * size + at % size];
    const double* peephole = &cell.peepholes.as<double>()[at % size];
    double& memory = cell.memory.mutableAs<double>()[at];
    const double input = squash(gate[0] + peephole[0] * memory);
    const double forget = coupled ? 1 - input : squash(gate[2 * size] + peephole[2 * size] * memory);
    memory = forget * memory + input * cell.activations[1](gate[3 * size]);
    const Activation& last = cell.activations[2];
    cell.hidden.mutableAs<double>()[at] =
        squash(gate[size] + peephole[size] * memory) * last.function(memory, last.alpha, last.beta);
  }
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
  return call.has(slot) ? converted<double>(call.inputOfShape(slot, dims)) : zeros(ElementType::Float64, dims);
}

// Runs one direction and returns its hidden states, [steps, batch, size], which are 0 past the end of a sequence.
Tensor runDirection(Cell& cell, Step step, const Tensor& inputGates, const Dims& lengths, bool reverse) {
  const int64_t steps = inputGates.dims()[0];
  Tensor states = zeros(ElementType::Float64, Dims{steps} + cell.hidden.dims());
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
  const Tensor x = relaid(converted<double>(call.inputOfRank(X, 3)));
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
    const Tensor inputGates = combined(BinaryOp::Add, matrixProduct(x, picked(w, 0, d), true), biases[0]);
    results[0].push_back(runDirection(cell, step, inputGates, lengths, d == 1 || direction == "reverse"));
    results[1].push_back(cell.hidden);
    results[2].push_back(cell.memory);
  }
  const ElementType type = call.input(X).type();
  const Tensor y = stacked(results[0], 1);
  call.output(batchFirst ? axisMoved(y, 2, 0) : y, type);
  for (const size_t slot : {1, 2}) call.output(slot, converted(relaid(stacked(results[slot], 0)), type));
}

constexpr NamedKernel table[] = {
    {"GRU", [](Call& call) { recurrent(call, gruStep, 3, {"Sigmoid", "Tanh"}); }},
    {"LSTM", [](Call& call) { recurrent(call, lstmStep, 4, {"Sigmoid", "Tanh", "Tanh"}); }},
    {"RNN", [](Call& call) { recurrent(call, rnnStep, 1, {"Tanh"}); }},
};

}  // namespace

KernelTable recurrentKernels() { return table; }

}  // namespace onnxscope::eigen

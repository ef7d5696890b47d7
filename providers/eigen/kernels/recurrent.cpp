// RNN, GRU and LSTM. They differ only in what one step does with its gates.
#include <algorithm>
#include <cctype>
#include <cmath>

#include "providers/eigen/compute/thread_pool.h"
#include "providers/eigen/kernels/call.h"

namespace onnxscope::eigen {
namespace {

enum RecurrentSlot : size_t { X, W, R, B, Lengths, InitialH, InitialC, Peepholes };
// The value is the number of gates.
enum class Recurrence : int64_t { Rnn = 1, Gru = 3, Lstm = 4 };

struct Activation {
  std::string_view name;
  double (*function)(double x, double alpha, double beta);
  int parameters = 0;
  double alpha = 0;
  double beta = 0;
  std::optional<UnaryOp> vectorised;
  double clip = INFINITY;

  template <class T>
  void unclipped(const T* x, T* out, int64_t count) const {
    if constexpr (std::is_same_v<T, float>) {
      if (vectorised) return simd().map(*vectorised, x, out, count);
    }
    for (int64_t i = 0; i < count; ++i) out[i] = static_cast<T>(function(x[i], alpha, beta));
  }

  template <class T>
  void apply(T* x, int64_t count) const {
    const auto limit = static_cast<T>(clip);
    if (std::isfinite(limit))
      std::transform(x, x + count, x, [=](T value) { return std::clamp(value, -limit, limit); });
    unclipped(x, x, count);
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

// A node's operands in their carrier type. `width` is that of all the gates of one direction.
struct RecurrentLayer {
  Recurrence kind;
  int64_t steps, directions, batch, size, width;
  bool isReverse, resetsAfterProduct, couplesGates, hasPeepholes;
  Dims lengths;
  std::vector<Activation> activations;
  Tensor input;       // [steps, batch, features].
  Tensor weights;     // [directions, width, features].
  Tensor recurrence;  // [directions, width, size].
  Tensor bias;        // [directions, 2 * width].
  Tensor peepholes;   // [directions, 3 * size].
  // These are worked on in place.
  Tensor hidden;  // [directions, batch, size], as is `memory`.
  Tensor memory;
  Tensor states;  // [steps, directions, batch, size]. They stay 0 past the end of a sequence.
};

// c += a * transposed b.
template <class T>
void addTransposedProduct(const Product<T>& whole) {
  // Eigen's kernel copies `b` first, which pays for many rows, and for rows too short to add up in lanes.
  const bool suitsEigen = std::is_same_v<T, float> && (whole.rows > 128 || whole.depth < 16);
  parallelFor(whole.columns, whole.rows * whole.depth / 8, [&](int64_t begin, int64_t end) {
    Product<T> block = whole;
    block.columns = end - begin;
    block.b += begin * whole.bStride;
    block.c += begin;
    block.bTransposed = true;
    (suitsEigen ? routines<T>().multiply : routines<T>().dotProducts)(block);
  });
}

// Runs some rows of the batch in one direction. Steps are short and many, so a step allocates nothing.
template <class T>
class RecurrentCell {
 public:
  RecurrentCell(RecurrentLayer& layer, int64_t direction, int64_t firstRow, int64_t rows)
      : layer_(layer),
        direction_(direction),
        firstRow_(firstRow),
        rows_(rows),
        size_(layer.size),
        width_(layer.width),
        activations_(&layer.activations[direction * layer.activations.size() / layer.directions]),
        bias_(&layer.bias.as<T>()[direction * 2 * layer.width]),
        hidden_(&layer.hidden.mutableAs<T>()[(direction * layer.batch + firstRow) * size_]),
        memory_(&layer.memory.mutableAs<T>()[(direction * layer.batch + firstRow) * size_]),
        scratch_(rows * size_) {}

  // The input is weighed for a stretch of steps at once: enough for an efficient product, and few for the cache.
  void run() {
    constexpr int64_t rowsAtOnce = 48;
    const int64_t stretch = std::min(layer_.steps, ceilDivide(rowsAtOnce, rows_));
    const bool isReverse = direction_ == 1 || layer_.isReverse;
    Tensor buffer = allocate<T>({stretch, rows_, width_});
    T* gates = buffer.mutableAs<T>().data();
    for (int64_t done = 0; done < layer_.steps; done += stretch) {
      const int64_t count = std::min(stretch, layer_.steps - done);
      const int64_t first = isReverse ? layer_.steps - done - count : done;
      weighInput(first, count, gates);
      for (int64_t i = 0; i < count; ++i) {
        time_ = first + (isReverse ? count - 1 - i : i);
        gates_ = gates + (time_ - first) * rows_ * width_;
        step();
      }
    }
  }

 private:
  // The gates start as the input times W, with the biases of W and R.
  void weighInput(int64_t first, int64_t count, T* gates) const {
    const int64_t features = layer_.input.dims()[2];
    const Tensor input = strided(layer_.input, {count, rows_, features}, stridesOf(layer_.input.dims()),
                                 (first * layer_.batch + firstRow_) * features);
    std::copy_n(bias_, width_, gates);
    // GRU adds R's bias to its last gate by itself.
    add(gates, bias_ + width_, layer_.kind == Recurrence::Gru ? 2 : static_cast<int64_t>(layer_.kind));
    for (int64_t row = 1; row < count * rows_; ++row) std::copy_n(gates, width_, gates + row * width_);
    if (features == 0) return;
    const T* weights = &layer_.weights.as<T>()[direction_ * width_ * features];
    addTransposedProduct<T>(
        {count * rows_, width_, features, input.as<T>().data(), features, weights, features, gates, width_});
  }

  void step() {
    switch (layer_.kind) {
      case Recurrence::Rnn: rnnStep(); break;
      case Recurrence::Gru: gruStep(); break;
      case Recurrence::Lstm: lstmStep(); break;
    }
    const int64_t firstState = (time_ * layer_.directions + direction_) * layer_.batch + firstRow_;
    T* states = &layer_.states.mutableAs<T>()[firstState * size_];
    forEachLiveRow([&](int64_t at, T*) { std::copy_n(hidden_ + at, size_, states + at); });
  }

  // With where the row starts in a state, and with its gates. A row whose sequence has ended keeps its state.
  template <class Function>
  void forEachLiveRow(Function function) {
    for (int64_t row = 0; row < rows_; ++row) {
      if (time_ < layer_.lengths[firstRow_ + row]) function(row * size_, gates_ + row * width_);
    }
  }

  void combine(BinaryOp op, const T* a, const T* b, T* out, int64_t gates = 1) const {
    routines_.combine(op, a, 1, b, 1, out, gates * size_);
  }
  void add(T* to, const T* x, int64_t gates = 1) const { combine(BinaryOp::Add, to, x, to, gates); }
  void multiply(T* to, const T* x) const { combine(BinaryOp::Mul, to, x, to); }

  // Adds `state` times R, for `gates` gates from `firstGate` on, to rows that lie `stride` apart.
  void addRecurrence(const T* state, int64_t firstGate, int64_t gates, T* to, int64_t stride) const {
    const T* weights = &layer_.recurrence.as<T>()[(direction_ * width_ + firstGate * size_) * size_];
    addTransposedProduct<T>({rows_, gates * size_, size_, state, size_, weights, size_, to, stride});
  }

  void rnnStep() {
    addRecurrence(hidden_, 0, 1, gates_, width_);
    forEachLiveRow([&](int64_t at, T* gate) {
      activations_[0].apply(gate, size_);
      std::copy_n(gate, size_, hidden_ + at);
    });
  }

  void gruStep() {
    const int64_t reset = size_;
    const int64_t candidate = 2 * size_;
    T* remembered = scratch_.data();
    addRecurrence(hidden_, 0, 2, gates_, width_);
    forEachLiveRow([&](int64_t, T* gates) { activations_[0].apply(gates, 2 * size_); });
    const T* candidateBias = bias_ + width_ + candidate;
    if (layer_.resetsAfterProduct) {
      forEachLiveRow([&](int64_t at, T*) { std::copy_n(candidateBias, size_, remembered + at); });
      addRecurrence(hidden_, 2, 1, remembered, size_);
      forEachLiveRow([&](int64_t at, T* gates) {
        multiply(remembered + at, gates + reset);
        add(gates + candidate, remembered + at);
      });
    } else {
      forEachLiveRow([&](int64_t at, T* gates) {
        combine(BinaryOp::Mul, hidden_ + at, gates + reset, remembered + at);
        add(gates + candidate, candidateBias);
      });
      addRecurrence(remembered, 2, 1, gates_ + candidate, width_);
    }
    forEachLiveRow([&](int64_t at, T* gates) {
      const T* update = gates;
      activations_[1].apply(gates + candidate, size_);
      combine(BinaryOp::Sub, hidden_ + at, gates + candidate, hidden_ + at);
      multiply(hidden_ + at, update);
      add(hidden_ + at, gates + candidate);
    });
  }

  void lstmStep() {
    enum Gate { Input, Output, Forget, Candidate };
    addRecurrence(hidden_, 0, 4, gates_, width_);
    forEachLiveRow([&](int64_t at, T* gates) {
      T* memory = memory_ + at;
      const auto opened = [&](Gate index) {
        T* gate = gates + index * size_;
        if (layer_.hasPeepholes) {
          combine(BinaryOp::Mul, memory, &layer_.peepholes.as<T>()[(direction_ * 3 + index) * size_], scratch_.data());
          add(gate, scratch_.data());
        }
        activations_[0].apply(gate, size_);
        return gate;
      };
      const T* input = opened(Input);
      T* forget = opened(Forget);
      if (layer_.couplesGates) std::transform(input, input + size_, forget, [](T open) { return 1 - open; });
      T* candidate = gates + Candidate * size_;
      activations_[1].apply(candidate, size_);
      multiply(candidate, input);
      multiply(memory, forget);
      add(memory, candidate);
      activations_[2].unclipped(memory, hidden_ + at, size_);
      multiply(hidden_ + at, opened(Output));
    });
  }

  const Routines<T>& routines_ = routines<T>();
  RecurrentLayer& layer_;
  int64_t direction_, firstRow_, rows_, size_, width_;
  const Activation* activations_;
  const T* bias_;
  T* hidden_;
  T* memory_;
  std::vector<T> scratch_;
  int64_t time_ = 0;
  T* gates_ = nullptr;  // Of the first row, at this time.
};

// Directions and rows do not depend on each other, so threads that share them out never wait for a step. A single
// cell shares out its products instead.
template <class T>
void runCells(RecurrentLayer& layer) {
  constexpr int64_t fewestRows = 4;
  const int64_t rows = std::max(fewestRows, ceilDivide(layer.batch * layer.directions, threadCount()));
  const int64_t blocks = ceilDivide(layer.batch, rows);
  if (layer.states.count() == 0) return;
  parallelFor(blocks * layer.directions, layer.steps * rows * layer.width * layer.size / 8,
              [&](int64_t begin, int64_t end) {
                for (int64_t task = begin; task < end; ++task) {
                  const int64_t firstRow = task % blocks * rows;
                  RecurrentCell<T>(layer, task / blocks, firstRow, std::min(rows, layer.batch - firstRow)).run();
                }
              });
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

void recurrent(Call& call, Recurrence kind, const std::vector<std::string>& defaultActivations) {
  const bool batchFirst = call.flag("layout");
  const auto relaid = [&](const Tensor& t) { return batchFirst ? axisMoved(t, 0, 1) : t; };
  const ElementType type = call.inputOfRank(X, 3).type();
  const Tensor x = relaid(converted(call.input(X), realCarrierOf(type)));
  const int64_t batch = x.dims()[1];
  const std::string_view direction = call.choice("direction", {"forward", "reverse", "bidirectional"});
  const int64_t directions = direction == "bidirectional" ? 2 : 1;
  const int64_t size = call.positive("hidden_size", call.inputOfRank(R, 3).dims()[2]);
  const int64_t width = checkedProduct(static_cast<int64_t>(kind), size);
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
  RecurrentLayer layer{.kind = kind,
                       .steps = x.dims()[0],
                       .directions = directions,
                       .batch = batch,
                       .size = size,
                       .width = width,
                       .isReverse = direction == "reverse",
                       .resetsAfterProduct = call.flag("linear_before_reset"),
                       .couplesGates = call.flag("input_forget"),
                       .hasPeepholes = call.has(Peepholes),
                       .lengths = lengths,
                       .activations = activationsOf(call, defaultActivations, directions),
                       .input = x,
                       .weights = w,
                       .recurrence = r,
                       .bias = bias,
                       .peepholes = peepholes,
                       .hidden = hidden.clone(),
                       .memory = memory.clone(),
                       .states = zeros(x.type(), {x.dims()[0], directions, batch, size})};
  withRealCarrier(type, [&]<class T>(T) { runCells<T>(layer); });
  call.output(batchFirst ? axisMoved(layer.states, 2, 0) : layer.states, type);
  call.output(1, converted(relaid(layer.hidden), type));
  call.output(2, converted(relaid(layer.memory), type));
}

constexpr NamedKernel recurrentTable[] = {
    {"GRU", [](Call& call) { recurrent(call, Recurrence::Gru, {"Sigmoid", "Tanh"}); }},
    {"LSTM", [](Call& call) { recurrent(call, Recurrence::Lstm, {"Sigmoid", "Tanh", "Tanh"}); }},
    {"RNN", [](Call& call) { recurrent(call, Recurrence::Rnn, {"Tanh"}); }},
};

}  // namespace

KernelTable recurrentKernels() { return recurrentTable; }

}  // namespace onnxscope::eigen

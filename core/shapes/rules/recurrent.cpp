#include "core/shapes/rules/rules.h"

namespace onnxscope::shapes {
namespace {

// The inputs are X, W, R, B, the lengths and the initial states. The quantised form transposes its weights.
template <bool quantized>
void recurrent(Op& op) {
  const bool batchFirst = op.integer("layout", 0);
  const Axes x = op.shape(0, 3);
  const Dim& steps = x[batchFirst];
  const Dim& batch = x[!batchFirst];
  const Dim directions{op.text("direction", "forward") == "bidirectional" ? 2 : 1};
  const Dim hidden =
      op.node().attribute("hidden_size") ? Dim{op.positive("hidden_size")} : op.shape(2, 3)[quantized ? 1 : 2];
  const Shape state = batchFirst ? Shape{batch, directions, hidden} : Shape{directions, batch, hidden};

  // ONNX Runtime runs the quantised form on any number of features.
  if (!quantized) op.same(x[2], op.shape(1, 3)[2], "the input's features and the weight's");
  if (op.has(4)) op.same(batch, op.shape(4, 1)[0], "the batch and the number of lengths");
  for (const int input : {5, 6}) {
    if (op.has(input)) op.same(state, op.shape(input, 3), "the state that the input needs and the initial state");
  }
  op.setShape(batchFirst ? Shape{batch, steps, directions, hidden} : Shape{steps, directions, batch, hidden});
  op.setShape(state, 1);
  op.setShape(state, 2);
}

}  // namespace

Family recurrentRules() { return {{"GRU LSTM RNN", recurrent<false>}, {"ms:DynamicQuantizeLSTM", recurrent<true>}}; }

}  // namespace onnxscope::shapes

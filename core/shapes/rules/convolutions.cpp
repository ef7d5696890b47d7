#include <algorithm>

#include "core/shapes/rules/rules.h"

// Operators that slide a window: convolutions and pools.
namespace onnxscope::shapes {
namespace {

using enum ElementType;

// One spatial axis of a sliding window.
struct Window {
  Dim kernel;
  Expr span;  // The kernel with its dilation.
  int64_t stride = 1;
  int64_t before = 0;
  int64_t after = 0;
  bool same = false;  // It is padded so that only the stride changes the size.
};

std::vector<Window> windowsOf(Op& op, Axes kernel) {
  const int rank = kernel.size();
  const std::string padding = op.text("auto_pad", "NOTSET");
  const Dims strides = op.integers("strides", rank, 1);
  const Dims dilations = op.integers("dilations", rank, 1);
  const Dims pads = padding == "VALID" ? Dims(2 * kernel.size()) : op.integers("pads", 2 * rank, 0);
  std::vector<Window> windows;
  for (int i = 0; i < rank; ++i) {
    if (strides[i] < 1 || dilations[i] < 1) Op::giveUp("has a stride or dilation below 1");
    windows.push_back({kernel[i], (kernel[i] - 1) * dilations[i] + 1, strides[i], pads[i], pads[rank + i],
                       padding.starts_with("SAME")});
  }
  return windows;
}

bool channelsLast(const Op& op) { return op.integer("channels_last", 0) || op.node().opType.starts_with("Nhwc"); }

Shape channelsFirst(const Op& op, Axes x) {
  return channelsLast(op) ? join({{x[0], x[-1]}, x.before(-1).from(1)}) : x.copy();
}

void setImage(Op& op, const Dim& batch, const Dim& channels, Axes spatial) {
  op.setShape(channelsLast(op) ? join({{batch}, spatial, {channels}}) : join({{batch, channels}, spatial}));
}

void requireChannels(Op& op, Axes x, Axes w, const Dim& expected) {
  op.require(isEqual(x[1], expected), Demand::Equal, {x[1], expected},
             "the input {} has {} channels, but the weight {} takes {}", x, x[1], w, expected);
}

template <int weight>
void conv(Op& op) {
  const Axes given =
      op.hasRank(weight) ? op.shapeOfAtLeast(weight, 3) : op.shape(weight, op.shapeOfAtLeast(0, 3).size());
  // NhwcConv alone has the channels of its weight last too.
  const Shape kernel = op.node().opType == "NhwcConv" ? channelsFirst(op, given) : given.copy();
  const Axes w = kernel;
  const Shape x = channelsFirst(op, op.shape(0, w.size()));
  // ONNX Runtime pads the channels of its blocked layout.
  if (op.node().domain != "com.microsoft.nchwc")
    requireChannels(op, x, w, op.product({w[1], {op.positive("group", 1)}}));
  const auto stated = op.node().intsAttribute("kernel_shape");
  const bool isStated = stated && std::ssize(*stated) == w.size() - 2 && !w[2].expr.isKnown();
  Shape spatial;
  for (const Window& window : windowsOf(op, isStated ? shapeOf(*stated) : w.from(2).copy())) {
    const int axis = 2 + static_cast<int>(spatial.size());
    const Dim& size = x[axis];
    const Expr least = window.same ? Expr(1) : window.span - window.before - window.after;
    op.require(isAtLeast(size, least), Demand::Minimum, {size, window.kernel},
               "axis {} of {} is {}, but the kernel needs at least {}", axis, x, size, least);
    spatial.push_back(op.derive(floorDiv(size - least, window.stride) + 1, {size}));
  }
  setImage(op, x[0], w[0], spatial);
}

void deformConv(Op& op) {
  conv<1>(op);
  const Axes output = *op.out().shape;
  op.same(output.without(1), op.shape(2, output.size()).without(1), "the output's positions and their offsets");
}

Expr spreadOut(const Expr& size, const Window& window) {
  return (size - 1) * window.stride + window.span - window.before - window.after;
}

void convTranspose(Op& op) {
  const Axes w = op.shapeOfAtLeast(1, 3);
  const Axes x = op.shape(0, w.size());
  requireChannels(op, x, w, w[0]);
  const Dim channels = op.product({w[1], {op.positive("group", 1)}});
  if (const auto stated = op.node().intsAttribute("output_shape"); stated && !stated->empty()) {
    return setImage(op, x[0], channels, Axes(shapeOf(*stated)).from(2 - w.size()));
  }
  const Dims extra = op.integers("output_padding", w.size() - 2, 0);
  Shape spatial;
  for (const Window& window : windowsOf(op, w.from(2))) {
    const Dim& size = x[2 + std::ssize(spatial)];
    const Expr full = spreadOut(size, window) + extra[spatial.size()];
    const Dim result = op.derive(window.same ? minimum(size * window.stride, full) : full, {size});
    op.require(isAtLeast(result, 1), Demand::Minimum, {size}, "an axis of {} would shrink to {}", x, result);
    spatial.push_back(result);
  }
  setImage(op, x[0], channels, spatial);
}

void requirePoolable(Op& op, Axes x) {
  for (int i = 1; i < x.size(); ++i) {
    op.require(unlessEmpty(isAtLeast(x[i], 1), isEqual(x[0], 0)), Demand::Minimum, {x[i]},
               "cannot pool {}: axis {} is empty", x, i);
  }
}

// Unlike a convolution, a pool in ONNX Runtime takes an axis that is smaller than its window, and rounds towards zero.
Expr pooled(Op& op, const Expr& size, const Window& window) {
  if (window.same) {
    // ONNX Runtime pads as if there were no dilation, and the others do not.
    const Expr kept = ceilDiv(size, window.stride);
    return window.span == window.kernel ? kept : op.dataSize(kept).expr;
  }
  const Expr room = size + window.before + window.after - window.span;
  if (op.integer("ceil_mode", 0)) {
    // The last window must start before the padding at the end.
    return minimum(ceilDiv(room, window.stride) + 1, ceilDiv(size + window.before, window.stride));
  }
  return (op.isSurelyAtLeast(room, 0) ? floorDiv(room, window.stride) : truncDiv(room, window.stride)) + 1;
}

Shape kernelOf(const Op& op) {
  const auto kernel = op.node().intsAttribute("kernel_shape");
  if (!kernel) Op::giveUp("lacks its kernel_shape");
  return shapeOf(*kernel);
}

void pool(Op& op) {
  op.setType(Int64, 1);
  const Shape kernel = kernelOf(op);
  const Shape x = channelsFirst(op, op.shape(0, static_cast<int>(kernel.size()) + 2));
  requirePoolable(op, x);
  Shape spatial;
  for (const Window& window : windowsOf(op, kernel)) {
    const Dim& size = x[2 + spatial.size()];
    spatial.push_back(op.nonNegative(op.derive(pooled(op, size, window), {size})));
  }
  setImage(op, x[0], x[1], spatial);
  op.out(1).shape = op.out().shape;
}

void globalPool(Op& op) {
  const Shape x = channelsFirst(op, op.shapeOfAtLeast(0, 2));
  requirePoolable(op, x);
  setImage(op, x[0], x[1], Shape(x.size() - 2, {1}));
}

void maxUnpool(Op& op) {
  Shape shape = op.has(2) ? op.list(2) : op.shapeOfAtLeast(0, 3).copy();
  size_t axis = 2;
  for (const Window& window : op.has(2) ? std::vector<Window>() : windowsOf(op, kernelOf(op))) {
    Dim& size = shape.at(axis++);
    size = op.derive(spreadOut(size, window), {size});
  }
  for (Dim& size : shape) size = op.orFromData(size);
  op.setShape(std::move(shape));
}

// Channels are padded to a block whose size depends on the processor, and is at most 16.
void reorderInput(Op& op) {
  const Shape x = channelsFirst(op, op.shape(0, 4));
  op.setShape(Axes(x).with(1, truthOf(isMultiple(x[1], 16)) == Truth::Yes ? x[1] : op.dataSize(x[1] + 15)));
}

void reorderOutput(Op& op) { setImage(op, op.shape(0, 4)[0], {op.positive("channels")}, op.shape(0, 4).from(2)); }

}  // namespace

Family convolutionRules() {
  return {
      {"Conv ms:FusedConv ms:NhwcConv ms:NhwcFusedConv nchwc:Conv", conv<1>},
      {"ConvInteger", giving<Int32, conv<1>>},
      {"QLinearConv ms:QLinearConv", typedLike<7, conv<3>>},
      {"ConvTranspose", convTranspose},
      {"DeformConv", deformConv},
      {"AveragePool LpPool MaxPool ms:NhwcMaxPool ms:QLinearAveragePool ms:MaxpoolWithMask nchwc:AveragePool "
       "nchwc:MaxPool",
       pool},
      {"GlobalAveragePool GlobalLpPool GlobalMaxPool ms:QLinearGlobalAveragePool nchwc:GlobalAveragePool "
       "nchwc:GlobalMaxPool",
       globalPool},
      {"MaxUnpool", maxUnpool},
      {"nchwc:ReorderInput", reorderInput},
      {"nchwc:ReorderOutput", reorderOutput},
  };
}

}  // namespace onnxscope::shapes

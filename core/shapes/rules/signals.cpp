#include "core/shapes/rules/rules.h"

namespace onnxscope::shapes {
namespace {

using enum ElementType;

// A real signal's spectrum is symmetric, so half of it may be kept.
Dim halfSpectrum(Op& op, const Dim& length) { return op.derive(floorDiv(length, 2) + 1, {length}); }

void window(Op& op) {
  op.setType(op.typeAttribute("output_datatype", Float32));
  op.setShape({op.orFromData(op.scalar(0))});
}

void melWeightMatrix(Op& op) {
  op.setType(op.typeAttribute("output_datatype", Float32));
  op.setShape({op.orFromData(halfSpectrum(op, op.scalar(1))), op.orFromData(op.scalar(0))});
}

void dft(Op& op) {
  const Axes x = op.shapeOfAtLeast(0, 2);
  const bool oneSided = op.integer("onesided", 0);
  const bool toReal = oneSided && op.integer("inverse", 0);
  op.setShape(join({Shape(x.size() - 1), {{toReal ? 1 : 2}}}));
  const Dim index = op.has(2) ? op.scalar(2) : Dim{op.integer("axis", op.opset() >= 20 ? -2 : 1)};
  const int axis = op.axes({index}, x.size())[0];
  const Dim length = op.has(1) ? op.scalar(1) : toReal ? op.derive((x[axis] - 1) * 2, {x[axis]}) : x[axis];
  const Dim bins = op.orFromData(oneSided && !toReal ? halfSpectrum(op, length) : length);
  op.setShape(Axes(x.with(axis, bins)).with(-1, {toReal ? 1 : 2}));
}

void stft(Op& op) {
  const Axes signal = op.shapeOfAtLeast(0, 2);
  const Dim step = op.scalar(1);
  const Dim frame = op.has(2) ? op.shape(2, 1)[0] : op.has(3) ? op.orFromData(op.scalar(3)) : signal[1];
  op.require(isAtLeast(signal[1], frame), Demand::Minimum, {signal[1], frame},
             "a signal of {} is shorter than its frame of {}", signal[1], frame);
  const Dim frames = op.orFromData(op.derive(floorDiv(signal[1] - frame, step) + 1, {signal[1], frame, step}));
  op.setShape({signal[0], frames, op.integer("onesided", 1) ? halfSpectrum(op, frame) : frame, {2}});
}

}  // namespace

Family signalRules() {
  return {{"BlackmanWindow HammingWindow HannWindow", window},
          {"MelWeightMatrix", melWeightMatrix},
          {"DFT", dft},
          {"STFT", stft}};
}

}  // namespace onnxscope::shapes

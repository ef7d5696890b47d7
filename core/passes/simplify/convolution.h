#pragma once

#include "core/passes/simplify/rules.h"

namespace onnxscope::rewrite {

// A Conv or a ConvTranspose whose weights can take in a factor and an offset for each output channel. The arithmetic
// is added as nodes on constants, which folding then computes.
class Convolution {
 public:
  static Pattern pattern() { return op("Conv", {any(), anyConstant()}) | op("ConvTranspose", {any(), anyConstant()}); }
  // Nothing unless it is float32 and its weights are its own to change.
  static std::optional<Convolution> at(Site& site, const Pattern& matched);

  // A constant that broadcasts along the channels of the output, as a list with one number for each.
  std::optional<ValueId> perChannel(ValueId constant) const;
  bool isChannelList(ValueId constant) const;

  void multiply(ValueId factors);
  void add(ValueId offsets);
  ValueId write() const;

 private:
  Convolution(Site& site, Node node, int rank, int64_t channels)
      : site_(site), node_(std::move(node)), rank_(rank), channels_(channels) {}

  Site& site_;
  Node node_;
  int rank_;
  int64_t channels_;
};

// A Pad's amounts as a Conv lists them, if it only puts zeros around the axes after the first two.
std::optional<Dims> spatialZeroPadding(const Rewriter& rewriter, const Node& pad);

}  // namespace onnxscope::rewrite

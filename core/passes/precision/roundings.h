#pragma once

#include <limits>

#include "core/base/progress.h"
#include "core/passes/precision/quantized/pair_form.h"
#include "core/shapes/shapes.h"

// The places at which a float16 or quantised model loses precision, and how to take them back.
namespace onnxscope {

// The way from a float, or from stored integers, to the float that the integers stand for. Ids are the pair form's.
struct QuantizedPair {
  ValueId key;     // The integers, in the converted model.
  ValueId source;  // "None" where the integers are stored.
  ValueId integers;
  ValueId scale;
  ValueId zeroPoint;
  ValueId result;
  std::vector<NodeId> nodes;  // In order. The last gives the result.
};

// One tensor that is rounded. In float16, the tensors of an idiom count as one, since they are kept together.
struct RoundedTensor {
  ValueId key;  // Names it, in the converted model.
  bool isWeight = false;
  ElementType type = ElementType::Undefined;

  // Of the pair form.
  std::vector<QuantizedPair> pairs;      // One for each DequantizeLinear that reads the integers.
  std::vector<QuantizedPair> followers;  // They round the same values again after a Reshape or the like, to no effect.
  std::vector<ValueId> halves;           // In place of pairs: the values that are float16 or bfloat16.

  // Of the converted model.
  NodeId node;                // It computes the tensor, or is the first to read the weight.
  std::vector<NodeId> nodes;  // Those that compute in float only once it is taken back.

  bool isHalf() const { return !halves.empty(); }
};

struct Roundings {
  ModelPtr converted;
  quantized::PairForm form;
  ShapesPtr shapes;                // Of the pair form.
  std::vector<RoundedTensor> all;  // In the order in which they are first read.
  std::vector<NodeId> unknown;     // Nodes of the converted model that compute on integers in a way that is not known.
};

// Which kinds of narrow type a model uses. It takes no inference.
struct NarrowTypes {
  bool integers = false;
  bool halves = false;

  bool any() const { return integers || halves; }
};
NarrowTypes narrowTypesOf(const Model& model);
bool isHalfType(ElementType type);
// It hands on values that were rounded already, as a Reshape or a Relu does.
bool addsNoRounding(const Node& node);

Result<Roundings> findRoundings(const ModelPtr& converted, NarrowTypes wanted, const Progress& progress = {});

// A Relu or a Clip that a quantiser left out, since its QuantizeLinear clamps anyway.
struct Clamp {
  float low = -std::numeric_limits<float>::infinity();
  float high = std::numeric_limits<float>::infinity();

  bool operator==(const Clamp&) const = default;
};

// What the float model has in the place of a rounded tensor.
struct Counterpart {
  ValueId value;
  WeightPtr weight;  // In the shape of the rounded one.
  Clamp clamp;
  // A converter may shift a layer's float bias to make up for its rounded weight. The two then go back together.
  ValueId shiftedBias;  // Of the converted model.
  WeightPtr bias;
};
// By the key of a pair, or by a half value.
using Counterparts = std::unordered_map<ValueId, Counterpart>;

// That of the counterpart. Without one, what the range suggests: a range from exactly 0 may stand for a Relu.
Clamp clampOf(const Model& pairForm, const QuantizedPair& pair, const Counterparts& counterparts);

}  // namespace onnxscope

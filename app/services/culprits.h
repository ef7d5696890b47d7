#pragma once

#include "core/feeds/model_accuracy.h"
#include "core/model/ids.h"
#include "core/tensor/rounding.h"

// Why a float16 or quantised model is less accurate than its original.
namespace onnxscope {

// Converters may scale the channels of a weight, and make up for it elsewhere. This says which factors between a weight
// and the original's are taken for that, and not for a fault.
enum class Rescaling { None, ByChannel, Any };

// The model that another was converted from.
struct FloatOriginal {
  ModelPtr model;  // Null if it is not at hand.
  Rescaling rescaling = Rescaling::Any;
};

// A tensor that is rounded, and what that does to the outputs.
struct Culprit {
  enum class Reason {
    Unknown,
    Rounding,
    Mask,
    Clipped,
    WideRange,
    Outliers,
    UnlikeChannels,
    OtherValues,
    Overflow,
    Underflow
  };

  ValueId key;                // Its rounding's.
  NodeId node;                // Of the converted model: it computes the tensor, or is the first to read the weight.
  std::vector<NodeId> nodes;  // Those that it keeps from computing in float.
  NodeId originalNode;
  std::string tensor;  // As the original names it, if it has it.
  bool isWeight = false;
  ElementType type = ElementType::Undefined;

  double snrDb = 0;    // Of the outputs, with no error but this one.
  size_t samples = 0;  // That this was measured on. The most harmful get more.
  // Of the tensor itself on one sample: with its own error alone, and with that of all before it.
  std::optional<double> ownSnrDb;
  std::optional<double> totalSnrDb;
  size_t position = 0;  // Among the roundings, in the order of the graph.

  // Only the most harmful have these.
  Reason reason = Reason::Unknown;
  std::string why;  // Whole sentences.
  std::optional<RoundingProfile> profile;

  // "int8 weight".
  std::string kindText() const;
};

// "mask" for JSON, and "a mask in its range" for people.
std::string_view reasonName(Culprit::Reason reason);
std::string_view reasonText(Culprit::Reason reason);

struct Culprits {
  FloatOriginal original;
  std::vector<Culprit> ranked;  // The most harmful first. Those that do no harm at all are left out.
  size_t roundings = 0;
  // Of the outputs on one sample, with only all weights rounded, and with only all activations.
  std::optional<double> weightsSnrDb;
  std::optional<double> activationsSnrDb;
  // Computed in true float16, where that is much worse than the provider's run shows.
  std::optional<ModelAccuracy> inTrueHalf;
  std::vector<std::string> notes;  // What was not measured, and what rounding does not explain.
};

}  // namespace onnxscope

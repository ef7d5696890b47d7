#pragma once

#include <map>
#include <unordered_map>

#include "core/idioms/idioms.h"
#include "core/tensor/precision/value_range.h"

namespace onnxscope::float16 {

// Why a node stays in float32.
enum class Reason { Overflow, Norm, TinyConstant, Position, Harm, Refused, Between };

// "Kept in float32: near or past float16's range".
std::string_view reasonText(Reason reason);

using ValueRanges = std::unordered_map<ValueId, ValueRange>;

// The float32 values that are computed or fed, whose ranges only a run can tell.
std::vector<ValueId> valuesToMeasure(const Model& model, const Shapes& shapes);
// Adds those of the float32 constants, a block at a time. Throws an Error if one cannot be read, or when cancelled.
void addRangesOfConstants(const Model& model, ValueRanges& ranges, const Progress& progress);

// Which nodes of a float32 model can compute in float16. The model and its shapes must outlive it.
class Choice {
 public:
  // Starts with all but those that the ranges, or the graph itself, speak against.
  Choice(const Model& model, const Shapes& shapes, const ValueRanges& ranges);

  // False if that changes nothing. The rest of a norm or an activation is kept with it.
  bool keep(NodeId node, Reason reason);
  // So that the value is never rounded: its producer and its readers.
  bool keepAround(ValueId value, Reason reason);

  // Leaves out a few nodes between float32 ones, which would gain nothing and need Casts.
  std::vector<NodeId> nodesToConvert() const;
  // All the others that could have been converted.
  std::map<Reason, std::vector<NodeId>> keptNodes() const;

 private:
  void keepWhatOverflows(const ValueRanges& ranges);
  void keepPositions();
  bool isFloat32(ValueId value) const { return value && shapes_.of(value).element == ElementType::Float32; }
  bool converts(NodeId node) const { return node && isConvertible_[node.index] && !reasons_.contains(node); }

  const Model& model_;
  const Shapes& shapes_;
  Idioms idioms_;
  std::vector<bool> isConvertible_;  // By node.
  std::map<NodeId, Reason> reasons_;
};

}  // namespace onnxscope::float16

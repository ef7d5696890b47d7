#pragma once

#include "core/model/model.h"
#include "core/passes/edit.h"

// Repairs of numbers that a trace wrote down in place of a size, and that no requirement gives away.
namespace onnxscope {

// Some axes of a node's first input.
struct NodeAxes {
  NodeId node;
  std::vector<int64_t> axes;
};

// Each AveragePool or MaxPool covers those axes from end to end.
Edit poolWholeAxes(std::vector<NodeAxes> pools);
// The TopK takes all that its axis holds when that is less than k.
Edit limitCountToAxis(NodeId topK, int axis);
// The Div divides by the number of positions along those axes of `summed`.
Edit divideByAxes(NodeId division, ValueId summed, std::vector<int64_t> axes);
// Each Gather takes the last position of its axis.
Edit gatherLastPosition(std::vector<NodeId> gathers);

// An Add whose constant 0 is what a trace with one row left of arange(rows) * length.
struct RowOffsets {
  Use zero;
  int zeroRank = 1;
  int rowAxis = 0;  // Of the Add's other input.
  ValueId table;    // Its first axis has rows * length entries.
};

Edit computeRowOffsets(RowOffsets offsets);

}  // namespace onnxscope

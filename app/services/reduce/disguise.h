#pragma once

#include "app/services/reduce/cutter.h"

// Taking what is private out of a model that is meant for a bug report.
namespace onnxscope {

// Doc strings and metadata hold source paths and stack traces.
ModelPtr withoutNotes(const ModelPtr& model);

// A weight, a feed or an attribute that may hold private numbers or words. Scalars and short lists of integers are
// settings, such as an epsilon or a shape, and do not count.
struct Secret {
  std::string name;
  ValueId value;
  bool isFeed = false;
  NodeId node;  // For an attribute, as in the trees and linear models of ai.onnx.ml.
  size_t attribute = 0;

  bool operator==(const Secret&) const = default;
};

std::vector<Secret> secretsOf(const Piece& piece);
// All but `kept` become random numbers of the same order of magnitude, the same ones on every call.
Piece withRandomNumbers(const Piece& piece, const std::vector<Secret>& kept);

}  // namespace onnxscope

#pragma once

#include "app/services/reduce/cutter.h"

// The user's own numbers and words in a model that is meant for a bug report.
namespace onnxscope {

using Replacement = std::function<void(ModelEditor&, NamedData& feeds)>;

// A feed, a weight, a constant or an attribute.
struct PrivateData {
  std::string name;
  // Makes random values of the same order of magnitude, the same ones on every call. Null if the data cannot be read,
  // or if no other values of its kind can be made.
  std::function<Replacement()> makeRandom;
};

// All but the settings of standard operators, such as strides. The piece must outlive the result.
std::vector<PrivateData> privateDataOf(const Piece& piece);

}  // namespace onnxscope

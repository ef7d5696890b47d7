#pragma once

#include <string>
#include <vector>

#include "core/tensor/datum.h"

namespace onnxscope {

// A seeded network of products with Relu between them, in ONNX text: in float32, and as quantisers write it. It takes
// x, and has the weights w0 to w3 and the tensors h0 to h3, of which the last is its output.
class SmallNetwork {
 public:
  static constexpr int layers = 4;

  // In Pairs and Operators, each Relu is left to the range of its tensor.
  enum class Form { Pairs, Operators, Dynamic };

  // The scale of one tensor is multiplied by a factor. A weight's integers stay as they were.
  struct BadScale {
    std::string tensor;
    double factor;
  };

  explicit SmallNetwork(unsigned seed);

  std::string floatText() const;
  std::string quantizedText(Form form, const BadScale& bad = {"", 1}) const;
  // The ranges were calibrated on them.
  const std::vector<NamedData>& samples() const { return samples_; }

 private:
  std::vector<std::vector<float>> weights_;
  std::vector<NamedData> samples_;
  std::map<std::string, std::pair<float, float>> ranges_;
};

}  // namespace onnxscope

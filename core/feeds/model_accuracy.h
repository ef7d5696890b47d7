#pragma once

#include "core/tensor/accuracy.h"
#include "core/tensor/datum.h"

namespace onnxscope {

// How close a model's outputs stay to those of its original, over a series of samples.
class ModelAccuracy {
 public:
  struct Output {
    std::string name;
    Accuracy accuracy;
    bool isFloating = true;
  };

  // Outputs are matched by name. Those that are no tensors of numbers are left out, and one that `actual` lacks counts
  // as all noise. The feeds say which tokens of a text count.
  void add(const NamedData& feeds, const NamedData& expected, const NamedData& actual);

  // Nothing could be compared.
  bool empty() const { return outputs_.empty(); }
  const std::vector<Output>& outputs() const { return outputs_; }
  const Output* find(std::string_view name) const;
  // The output with the least signal to noise. Whole numbers count only where there is nothing else. Not when empty.
  const Output& worst() const;

  // Each is the least of any output, so that a figure that is reached holds for all of them.
  double snrDb() const;
  double cosine() const;
  std::optional<double> topClassAgreement() const;
  // Of the worst output.
  double noiseShare() const { return empty() ? 0 : worst().accuracy.total().noiseShare(); }
  size_t worstSample() const { return empty() ? 0 : worst().accuracy.worstSample(); }
  size_t samples() const { return empty() ? 0 : worst().accuracy.samples(); }

  // "20.9 dB, cosine 0.9961, the same top class for 94%".
  std::string text() const;

 private:
  bool counts(const Output& output) const;

  std::vector<Output> outputs_;
  bool hasFloating_ = false;
};

// The accuracy that the user asks for. Each figure that is given must be reached.
struct Quality {
  std::optional<double> cosine;
  std::optional<double> snrDb;

  bool isReachedBy(const ModelAccuracy& accuracy) const;
  // "a cosine of 0.99 and 30 dB".
  std::string text() const;
};

// "20.9 dB", "exact", "NaN or Inf".
std::string decibelText(double snrDb);
// With enough digits to tell it from 1.
std::string cosineText(double cosine);
// "94%"; never "100%" for less than all.
std::string shareText(double share);

}  // namespace onnxscope

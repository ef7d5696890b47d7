#pragma once

#include <array>

#include "core/cost/cost.h"

// Costs in words, for the window and the terminal alike.
namespace onnxscope {

// One of the figures that every node has.
struct Measure {
  const char* title;
  double Cost::* amount;
  // "1.2 M" or "3.5 MiB"; with "≥" or as "unknown" where something was left out.
  std::string (*text)(const Cost& cost);
};

std::string parametersText(const Cost& cost);
std::string multiplyAddsText(const Cost& cost);
std::string activationsText(const Cost& cost);

inline constexpr std::array<Measure, 3> measures{{{"Parameters", &Cost::parameters, parametersText},
                                                  {"Multiply-adds", &Cost::multiplyAdds, multiplyAddsText},
                                                  {"Activations", &Cost::activationBytes, activationsText}}};

std::string bytesText(double bytes);
std::string peakMemoryText(const ModelCost& cost);
// "batch = 2, sequence = 128"; empty for a model without symbols. The long names are those that --dim takes.
std::string currentSizesText(const ModelCost& cost, bool shortNames);
// Whole sentences on what the figures leave out.
std::vector<std::string> caveatsOf(const ModelCost& cost);

}  // namespace onnxscope

#pragma once

#include "core/diagnose/examination.h"

// Axes of outputs that are declared with the symbol of an input, but have another size.
namespace onnxscope {

struct MisdeclaredAxis {
  Place axis;
  const Symbol* symbol = nullptr;
  bool showsOnFeeds = false;
};

// Whether the graph is plainly meant to give that other size, so that only the name is wrong. `sizes` work.
bool isOnlyMislabelled(const Examination& exam, const MisdeclaredAxis& wrong, const Sizes& sizes);
// One warning for all, whose repair corrects the names.
Diagnostic mislabelledOutputs(const Examination& exam, const std::vector<MisdeclaredAxis>& wrongAxes);
// The graph may be what is wrong.
Diagnostic wrongOutputSize(const Examination& exam, const MisdeclaredAxis& wrong);

}  // namespace onnxscope

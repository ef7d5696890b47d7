#pragma once

#include "core/diagnose/examination.h"

// An output that has an input's symbol on an axis promises to be as long there as that input.
namespace onnxscope {

struct BrokenPromise {
  Place axis;
  const Symbol* symbol = nullptr;
  bool showsOnFeeds = false;
};

// Whether the graph is plainly meant to give that other size, so that only the name is wrong. `sizes` work.
bool isOnlyMislabelled(const Examination& exam, const BrokenPromise& promise, const Sizes& sizes);
// One warning for all, whose repair corrects the names.
Diagnostic mislabelledOutputs(const Examination& exam, const std::vector<BrokenPromise>& promises);
// The graph may be what is wrong.
Diagnostic wrongOutputSize(const Examination& exam, const BrokenPromise& promise);

}  // namespace onnxscope

#pragma once

#include "core/shapes/shapes.h"

namespace onnxscope {

enum class AxisRole {
  Batch,    // By its name.
  Leading,  // The first axis of its inputs, with a name that says nothing.
  Other,
};

AxisRole roleOf(const Symbol& symbol);
// Whether it is the first axis of every input that has it.
bool leads(const Symbol& symbol);
// Whether an axis has a real name, rather than "?" or "None".
bool isWord(std::string_view name);

}  // namespace onnxscope

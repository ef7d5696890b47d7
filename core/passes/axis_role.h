#pragma once

#include "core/model/model.h"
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
// Whether it counts the tokens in a decoder's cache, by its name or its input's.
bool isCacheLength(const Model& model, const Symbol& symbol);
// Whether an axis has a real name, rather than "?" or "None".
bool isWord(std::string_view name);

}  // namespace onnxscope

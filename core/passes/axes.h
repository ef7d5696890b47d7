#pragma once

#include "core/model/declared_type.h"
#include "core/passes/edit.h"

namespace onnxscope {

struct AxisChange {
  ValueId input;
  int axis = 0;
  DeclaredDim to;  // A name renames or frees the axis; a size pins it.
};

// A whole number is a size, and other text a name. Fails on an empty text or a negative size.
Result<DeclaredDim> parseAxis(std::string_view text);

// Both refuse sizes with which the model cannot run, and name the requirement that they break.
Edit changeAxes(std::vector<AxisChange> changes);
// Every input axis of that symbol, named by its identifier or as the file writes it.
Edit changeSymbol(std::string symbol, DeclaredDim to);

}  // namespace onnxscope

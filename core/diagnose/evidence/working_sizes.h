#pragma once

#include "core/diagnose/wording.h"
#include "core/model/model.h"
#include "core/shapes/shapes.h"

namespace onnxscope {

// "length is at most 77", "height is 16 and width is 16": what `working` changes of the sizes that break a requirement.
std::string workingSizesText(const Model& model, const Shapes& shapes, const Requirement& broken, const Sizes& fed,
                             Sizes working, const SymbolNamer& nameOf);

}  // namespace onnxscope

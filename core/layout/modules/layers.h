#pragma once

#include "core/layout/structure.h"

// The layers of a stack: their names, and how they differ.
namespace onnxscope::layout {

// "layers.12" is "layers." and "12".
std::pair<std::string_view, std::string_view> splitNumber(std::string_view name);
// "layers 0–31", or "stem … head" for names that differ in more than a number.
std::string rangeName(std::string_view first, std::string_view last);

size_t shapeHash(const ValueShape& shape);
// Sets Module::differs for the layers that are unlike most of their stack in operators, attributes, types or shapes.
void compareLayers(Structure& structure);
// "all alike", "0 and 5 differ" or "7 differ".
std::string differingLayersText(const Structure& structure, int stack);
// "2 more Cast, 1 fewer Slice", for a layer that differs.
std::string layerDifference(const Structure& structure, int layer);
// What a picker shows for each layer: the number in its name, or else its position.
std::string layerNumber(const Structure& structure, int layer, int position);

}  // namespace onnxscope::layout

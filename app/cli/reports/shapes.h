#pragma once

#include "app/services/reports/shape_listing.h"

namespace onnxscope {

void printShapes(const ShapeListing& listing);

}  // namespace onnxscope

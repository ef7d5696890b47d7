#include "app/window/features/features.h"

namespace onnxscope {

void addFeeding(Workbench&) {}

}  // namespace onnxscope

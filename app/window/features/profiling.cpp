#include "app/window/features/features.h"

namespace onnxscope {

void addProfiling(Workbench&) {}

}  // namespace onnxscope

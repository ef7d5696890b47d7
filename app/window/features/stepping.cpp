#include "app/window/features/features.h"

namespace onnxscope {

void addStepping(Workbench&) {}

}  // namespace onnxscope

#include "app/window/features/features.h"

namespace onnxscope {

void addComparing(Workbench&) {}

}  // namespace onnxscope

#include "app/window/features/features.h"

namespace onnxscope {

void addEditing(Workbench&) {}

}  // namespace onnxscope

#include "app/window/features/features.h"

namespace onnxscope {

void addReducing(Workbench&) {}

}  // namespace onnxscope

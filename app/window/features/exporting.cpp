#include "app/window/features/features.h"

namespace onnxscope {

void addExporting(Workbench&) {}

}  // namespace onnxscope

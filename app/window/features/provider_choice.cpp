#include "app/window/features/features.h"

namespace onnxscope {

void addProviderChoice(Workbench&) {}

}  // namespace onnxscope

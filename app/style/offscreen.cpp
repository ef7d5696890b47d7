#include "app/style/offscreen.h"

#include <QLoggingCategory>

namespace onnxscope {

void drawOffscreen() {
  qputenv("QT_QPA_PLATFORM", "offscreen");
  // Qt warns of every window-manager feature that this platform lacks, and of a session folder that it never uses.
  QLoggingCategory::setFilterRules("default.warning=false");
}

}  // namespace onnxscope

#pragma once

#include "app/panels/investigation/job_panel.h"

namespace onnxscope {

// Which pass of ONNX Runtime's optimiser harms the run, and how to turn it off.
class BlamePanel : public JobPanel {
 public:
  explicit BlamePanel(Document& document);

  void blame();
};

}  // namespace onnxscope

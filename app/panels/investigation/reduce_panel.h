#pragma once

#include "app/panels/investigation/job_panel.h"

namespace onnxscope {

// The smallest model that fails as the open one does, ready to be saved for a bug report.
class ReducePanel : public JobPanel {
 public:
  explicit ReducePanel(Document& document);

  void reduce(bool randomWeights);
};

}  // namespace onnxscope

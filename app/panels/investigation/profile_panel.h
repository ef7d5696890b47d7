#pragma once

#include "app/panels/investigation/job_panel.h"

namespace onnxscope {

// Time by node, operator and module: a table, a plot and heat on the graph.
class ProfilePanel : public JobPanel {
 public:
  explicit ProfilePanel(Document& document);

  void profile();
};

}  // namespace onnxscope

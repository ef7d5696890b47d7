#pragma once

#include "app/panels/investigation/job_panel.h"

namespace onnxscope {

// Time by node, operator and module: a table, a plot and heat on the graph.
class ProfilePanel : public JobPanel {
 public:
  ProfilePanel(Document& document, std::function<void()> begin);

  void profile();
};

}  // namespace onnxscope

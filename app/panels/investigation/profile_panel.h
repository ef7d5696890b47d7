#pragma once

#include "app/panels/investigation/job_panel.h"

namespace onnxscope {

// Time by node, operator and module: a table, heat on the graph, and a sweep over a symbol.
class ProfilePanel : public JobPanel {
 public:
  explicit ProfilePanel(Document& document);

  void profile();
  QSize sizeHint() const override { return {700, 240}; }
};

}  // namespace onnxscope

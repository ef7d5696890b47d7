#pragma once

#include "app/panels/investigation/job_panel.h"
#include "app/services/compare.h"

namespace onnxscope {

// Where two runs part: the finding, a table and a plot of the error by node, and heat on the graph.
class ComparePanel : public JobPanel {
 public:
  ComparePanel(Document& document, std::function<void()> begin, std::function<void()> blame);

  // The request says what to compare with; the model, its feeds and its provider are the document's.
  // `otherModel`, unless empty, is the path of the reference model.
  void compare(CompareRequest request, std::string otherModel);

 private:
  std::function<void()> blame_;
};

}  // namespace onnxscope

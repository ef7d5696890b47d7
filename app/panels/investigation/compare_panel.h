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

  // Null until the window has one.
  static ComparePanel* in(const QWidget& window);
  // What the open model was last found to be a float16 or quantised version of.
  const FloatOriginal& original() const { return original_; }

 protected:
  bool usesFeeds() const override { return !usesSamples_; }

 private:
  QWidget* present(const CompareRequest& request, const std::shared_ptr<const Comparison>& comparison);
  void followEdit();
  void startComparing(const CompareRequest& request, const std::string& otherModel);

  std::function<void()> blame_;
  bool usesSamples_ = false;
  FloatOriginal original_;
  // A comparison with the original is made again after each edit.
  std::optional<CompareRequest> followed_;
  std::optional<ModelAccuracy> lastAccuracy_;
};

}  // namespace onnxscope

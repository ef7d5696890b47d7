#pragma once

#include "app/panels/edit_result_page.h"
#include "app/services/simplify.h"

namespace onnxscope {

// What Simplify did, by kind of change, and what the proof checked. It says so when the model is another by now.
class SimplifyPage : public EditResultPage<ProvenSimplification> {
 public:
  explicit SimplifyPage(Document& document) : EditResultPage(document, "Simplification") {}

  // Null if the model is to stay as it is.
  static ModelPtr newModel(const ProvenSimplification& result) {
    return result.proof.holds() && !result.simplification.steps.empty() ? result.simplification.model : nullptr;
  }
  QSize sizeHint() const override { return {700, 260}; }

 protected:
  QString write() override;

 private:
  QString outcome();
  QString changes();
};

}  // namespace onnxscope

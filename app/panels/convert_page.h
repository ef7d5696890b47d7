#pragma once

#include "app/panels/edit_result_page.h"
#include "app/services/convert.h"

namespace onnxscope {

// What Convert did, and the size, time and accuracy beside the original's. It says so when the model is another by now.
class ConvertPage : public EditResultPage<ConvertedModel> {
 public:
  explicit ConvertPage(Document& document) : EditResultPage(document, "Conversion") {}

  // Null if the model is to stay as it is.
  static ModelPtr newModel(const ConvertedModel& result) { return result.model; }
  QSize sizeHint() const override { return {700, 300}; }

 protected:
  QString write() override;

 private:
  QString outcome();
  QString figures() const;
  QString steps();
};

}  // namespace onnxscope

#pragma once

#include "app/panels/investigation/finding_page.h"
#include "app/services/convert.h"

namespace onnxscope {

// What Convert did, and the size, time and accuracy beside the original's. It says so when the model is another by now.
class ConvertPage : public FindingPage {
 public:
  // Triggers the window's action of that id.
  using Trigger = std::function<void(const QString& id)>;

  ConvertPage(Document& document, Trigger trigger);

  void setResult(ModelPtr original, ConvertedModel result);
  QSize sizeHint() const override { return {700, 300}; }

 protected:
  QString write() override;

 private:
  QString actionLink(const QString& text, const QString& id);
  QString outcome();
  QString figures() const;
  QString steps();

  Trigger trigger_;
  ModelPtr original_;
  ConvertedModel result_;
};

}  // namespace onnxscope

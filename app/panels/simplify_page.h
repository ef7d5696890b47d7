#pragma once

#include "app/panels/investigation/finding_page.h"
#include "app/services/simplify.h"

namespace onnxscope {

// What Simplify did, by kind of change, and what the proof checked. It says so when the model is another by now.
class SimplifyPage : public FindingPage {
 public:
  // Triggers the window's action of that id.
  using Trigger = std::function<void(const QString& id)>;

  SimplifyPage(Document& document, Trigger trigger);

  void setResult(ModelPtr original, ProvenSimplification result);
  QSize sizeHint() const override { return {700, 260}; }

 protected:
  QString write() override;

 private:
  QString actionLink(const QString& text, const QString& id);
  QString outcome();
  QString changes();

  Trigger trigger_;
  ModelPtr original_;
  ProvenSimplification result_;
};

}  // namespace onnxscope

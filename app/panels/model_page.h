#pragma once

#include "app/panels/page_view.h"
#include "core/cost/formulas.h"

namespace onnxscope {

class Document;

// The model at a glance: its size, cost, origin and operators. It is written only while it is on show.
class ModelPage : public PageView {
 public:
  explicit ModelPage(Document& document, QWidget* parent = nullptr);

 protected:
  QString write() override;
  void showEvent(QShowEvent* event) override;

 private:
  void update();
  QString costSection();
  QString formula(const Formula& formula);
  QString originSections(const Model& model);

  Document& document_;
  std::weak_ptr<const Model> measured_;  // The model that sizeTable_ is of: making it reads every node.
  QString sizeTable_;
  bool isStale_ = true;
  bool showsFormulas_ = false;
};

}  // namespace onnxscope

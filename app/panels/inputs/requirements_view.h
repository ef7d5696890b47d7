#pragma once

#include "app/panels/page_view.h"
#include "core/shapes/shapes.h"

namespace onnxscope {

class Document;

// What the model demands of its input sizes, met or broken, with the nearest sizes that work.
class RequirementsView : public PageView {
 public:
  explicit RequirementsView(Document& document, QWidget* parent = nullptr);

  bool isAnyBroken() const;

 protected:
  QString write() override;

 private:
  void update();
  Truth holds(const Requirement& requirement) const;
  QString row(const Requirement& requirement, bool inBranch);
  QString suggestions();

  Document& document_;
  std::vector<Sizes> nearest_;
};

}  // namespace onnxscope

#pragma once

#include "app/document/document.h"
#include "app/panels/investigation/finding_page.h"

namespace onnxscope {

// Reports on an edit of the whole model, such as Simplify. It is written again whenever the model changes.
template <class EditResult>
class EditResultPage : public FindingPage {
 public:
  using Outcome = EditResult;

  EditResultPage(Document& document, const QString& name) : FindingPage(document, name) {
    connect(&document, &Document::modelChanged, this, &PageView::refresh);
    for (const auto signal : {&Document::opened, &Document::reloaded})
      connect(&document, signal, this, [this] { setResult(nullptr, {}); });
  }

  void setResult(ModelPtr original, EditResult result) {
    original_ = std::move(original);
    result_ = std::move(result);
    refresh();
  }

 protected:
  ModelPtr original_;
  EditResult result_;
};

}  // namespace onnxscope

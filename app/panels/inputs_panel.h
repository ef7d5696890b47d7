#pragma once

#include <QWidget>

namespace onnxscope {

class Document;
class RequirementsView;

// The inputs with their axes and feeds, over the model's requirements.
class InputsPanel : public QWidget {
  Q_OBJECT

 public:
  explicit InputsPanel(Document& document, QWidget* parent = nullptr);

 signals:
  void loadRequested();

 protected:
  void resizeEvent(QResizeEvent* event) override;

 private:
  QWidget* makeFeedHint();
  void fitRequirements();

  Document& document_;
  RequirementsView* requirements_;
};

}  // namespace onnxscope

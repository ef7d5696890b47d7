#pragma once

#include <QWidget>

namespace onnxscope {

class AxesTree;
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
  QWidget* makeLongHint();
  QWidget* makeShortHint();
  void shareHeight();

  Document& document_;
  AxesTree* axes_;
  QWidget* longHint_;
  QWidget* shortHint_;
  RequirementsView* requirements_;
};

}  // namespace onnxscope

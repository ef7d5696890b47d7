#pragma once

#include <QWidget>

class QComboBox;
class QLabel;
class QToolButton;

namespace onnxscope {

class Document;
class SampleSet;

// Steps through the document's samples. It is hidden while there are none.
class SampleBar : public QWidget {
 public:
  explicit SampleBar(Document& document);

 private:
  void showNames();
  void showCurrent();
  void showProblems();

  SampleSet& set_;
  QToolButton* previous_;
  QComboBox* names_;
  QToolButton* next_;
  QLabel* position_;
};

// Whether the paths are alternatives for the same inputs, or one folder of such, and not the parts of one feed.
bool areSamples(const Document& document, const QStringList& paths);
// If there are images among them, a dialog over `parent` first asks how they become tensors.
void feedSamples(Document& document, const QStringList& paths, QWidget* parent);

}  // namespace onnxscope

#pragma once

#include <QWidget>

#include "app/services/timing.h"

class QComboBox;
class QLabel;
class QLineEdit;
class QPushButton;

namespace onnxscope {

class Document;
class Plot;

// Times the model at several sizes of one symbol, and plots the times.
class SweepView : public QWidget {
 public:
  // The analysis must have an input symbol.
  SweepView(Document& document, AnalysisPtr analysis);
  ~SweepView() override;

  static bool hasSymbols(const Analysis& analysis);

 private:
  const Symbol& chosenSymbol() const;
  void suggestSizes();
  void startOrCancel();
  void showSweep(const Sweep& sweep);
  void showNote(const QString& text);

  Document& document_;
  AnalysisPtr analysis_;
  QComboBox* symbol_;
  QLineEdit* sizes_;
  QPushButton* start_;
  Plot* plot_;
  QLabel* note_;
};

}  // namespace onnxscope

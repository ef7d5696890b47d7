#pragma once

#include <QWidget>

#include "core/diagnose/diagnostic.h"

class QHBoxLayout;
class QScrollArea;
class QVBoxLayout;

namespace onnxscope {

class Document;

// The card beside a failing node: what happened, why, what to do, and the runtime's own words.
class Callout : public QWidget {
 public:
  Callout(Document& document, Diagnostic diagnostic, QWidget* parent = nullptr);

  QSize sizeHint() const override;
  bool hasHeightForWidth() const override { return true; }
  int heightForWidth(int width) const override;

 protected:
  void resizeEvent(QResizeEvent* event) override;
  void paintEvent(QPaintEvent* event) override;

 private:
  QString titleWithin(int width) const;
  QWidget* makeHeader();
  QWidget* makeFooter();
  // Links may be added to the heading.
  QHBoxLayout* addSection(const QString& title);
  void addText(const std::string& text, const std::vector<std::string>& details);
  void addCause(const Cause& cause);
  void addFix(const Fix& fix);
  void addAdaptations();
  void addTargetActions();
  void addPassSwitch();
  void addSourceLines();
  void addRuntimeMessage();

  Document& document_;
  Diagnostic diagnostic_;
  QWidget* header_;
  QWidget* footer_;
  QScrollArea* scroller_;
  QVBoxLayout* body_;
  QHBoxLayout* whatToDo_ = nullptr;
};

}  // namespace onnxscope

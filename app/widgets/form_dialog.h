#pragma once

#include <QDialog>

#include "core/base/result.h"

class QComboBox;
class QFormLayout;
class QLabel;
class QLineEdit;

namespace onnxscope {

// A heading, labelled fields, a line for what is wrong with them, and two buttons. It deletes itself when it closes.
class FormDialog : public QDialog {
 public:
  // `verb` is on the button, which calls accept().
  FormDialog(QWidget* parent, const QString& title, const QString& heading, const QString& verb);

  void addRow(const QString& label, QWidget* field);
  // Across the whole form.
  void addRow(QWidget* widget);
  QLineEdit* addLine(const QString& label, const QString& text = {});
  QComboBox* addChoice(const QString& label, const QStringList& choices);
  QLabel* addHint(const QString& text);
  void setRowVisible(QWidget* field, bool visible);

  void showProblem(const Error& error);
  void clearProblem();
  void open() override;

 protected:
  // Stays on the screen when fields are added.
  void resizeEvent(QResizeEvent* event) override;

 private:
  QFormLayout* form_;
  QLabel* problem_;
};

// Offers the names that contain what is typed.
void addCompletion(QLineEdit* line, const QStringList& names);
// A form for part of a dialog, spaced like the dialog's own.
QFormLayout* nestedForm(QWidget* parent);
// Names the field after its label, for screen readers.
void addLabelledRow(QFormLayout* form, const QString& label, QWidget* field);
// As tall as its contents, up to `mostHeight`.
QWidget* scrolling(QWidget* contents, int mostHeight);

}  // namespace onnxscope

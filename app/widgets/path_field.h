#pragma once

#include <QWidget>

class QLineEdit;

namespace onnxscope {

// A path to type, with a button to browse for it.
class PathField : public QWidget {
 public:
  enum class Purpose { Open, Save };

  // Relative paths start from `folder`.
  PathField(const QString& name, Purpose purpose, QString folder, QString filter);

  QLineEdit* line() const { return line_; }
  // Absolute; empty when nothing is typed.
  QString path() const;
  // The file dialog has then asked already before replacing a file.
  bool wasBrowsed() const { return path() == browsed_; }

 private:
  void browse(Purpose purpose);

  QString folder_;
  QString filter_;
  QString browsed_;
  QLineEdit* line_;
};

}  // namespace onnxscope

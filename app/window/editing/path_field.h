#pragma once

#include <QWidget>

class QLineEdit;

namespace onnxscope {

// A path to type, with a button to browse for it.
class PathField : public QWidget {
 public:
  enum class Purpose { Open, Save };

  // Relative paths start from `folder`. It is for the caller to ask before replacing a file.
  PathField(const QString& name, Purpose purpose, QString folder, QString filter);

  QLineEdit* line() const { return line_; }
  // Absolute; empty when nothing is typed.
  QString path() const;

 private:
  void browse(Purpose purpose);

  QString folder_;
  QString filter_;
  QLineEdit* line_;
};

}  // namespace onnxscope

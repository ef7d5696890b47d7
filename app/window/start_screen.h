#pragma once

#include <QWidget>

class QVBoxLayout;

namespace onnxscope {

// What the window shows while no model is open.
class StartScreen : public QWidget {
  Q_OBJECT

 public:
  explicit StartScreen(QStringList recentFiles);

 signals:
  void openRequested();
  void fileChosen(QString path);
  void exampleChosen(QString name);

 protected:
  void showEvent(QShowEvent* event) override;

 private:
  void build();
  QVBoxLayout* makeRecentColumn();
  QVBoxLayout* makeExampleColumn();

  QStringList recentFiles_;
};

}  // namespace onnxscope

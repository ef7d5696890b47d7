#pragma once

#include <QFrame>
#include <QTimer>

#include <functional>

class QLabel;
class QPushButton;

namespace onnxscope {

// A line across the top of the window for what went wrong or needs a decision. It never blocks.
class NoticeBar : public QFrame {
 public:
  explicit NoticeBar(QWidget* parent = nullptr);

  // All text is plain. A failure or an offer stays until it is closed or replaced; other notices go by themselves.
  void inform(const QString& text);
  void reportFailure(const QString& text);
  void offer(const QString& text, const QString& choice, std::function<void()> accepted);
  void clearFailure();
  // Empty while it is hidden.
  QString text() const;

 private:
  void present(const QString& text, bool isFailure);

  QLabel* icon_;
  QLabel* label_;
  QPushButton* button_;
  QTimer expiry_;
  std::function<void()> accepted_;
};

}  // namespace onnxscope

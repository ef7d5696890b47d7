#pragma once

#include <QPointer>
#include <QWidget>

#include <functional>
#include <map>

class QPushButton;

namespace onnxscope {

// Lines across the top of the window for what went wrong or needs a decision. They never block, and their text is
// plain.
class NoticeBar : public QWidget {
 public:
  NoticeBar();

  // Each replaces the last of either. A failure stays until it is closed; other news goes by itself.
  void inform(const QString& text);
  void reportFailure(const QString& text);
  void clearFailure();

  // An offer has a line of its own until it is taken, closed or withdrawn. It is known by the text of its button.
  // With `discarded`, it also has a button that gives it up for good.
  void offer(const QString& text, const QString& choice, std::function<void()> accepted,
             std::function<void()> discarded = {});
  void withdraw(const QString& choice);

 private:
  QWidget* addLine(const QString& text, bool isFailure, const QList<QPushButton*>& buttons = {});

  QPointer<QWidget> news_;
  QPointer<QWidget> failure_;
  std::map<QString, QPointer<QWidget>> offers_;
};

}  // namespace onnxscope

#pragma once

#include <QPointer>
#include <QWidget>

#include <functional>
#include <map>

class QPushButton;

namespace onnxscope {

// Cards for what went wrong or needs a decision. They float over the graph, so their coming and going moves nothing.
// They never block, and their text is plain.
class NoticeBar : public QWidget {
 public:
  NoticeBar();

  // Keeps to the bottom of that widget, which must lie within the parent.
  void floatOver(QWidget* area);

  // Each replaces the last of either. A failure stays until it is closed; other news goes by itself, though
  // not from under the mouse.
  void inform(const QString& text);
  void reportFailure(const QString& text);
  void clearFailure();

  // An offer has a line of its own until it is taken, closed or withdrawn. It is known by the text of its button.
  // With `discarded`, it also has a button that gives it up for good.
  void offer(const QString& text, const QString& choice, std::function<void()> accepted,
             std::function<void()> discarded = {});
  void withdraw(const QString& choice);

 protected:
  bool event(QEvent* event) override;
  bool eventFilter(QObject* watched, QEvent* event) override;

 private:
  void place();
  QWidget* addLine(const QString& text, bool isFailure, const QList<QPushButton*>& buttons = {});

  QPointer<QWidget> area_;
  QPointer<QWidget> news_;
  QPointer<QWidget> failure_;
  std::map<QString, QPointer<QWidget>> offers_;
};

}  // namespace onnxscope

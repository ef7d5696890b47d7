#pragma once

#include <QAction>

#include <functional>

#include "app/document/document.h"
#include "app/window/main_window.h"
#include "tests/support/scratch.h"

namespace onnxscope {

// The real window, shown offscreen. Every helper that acts waits for the work that it starts, and throws, which fails
// the test, when it cannot do its job.
class WindowFixture {
 public:
  explicit WindowFixture(bool remembers = false);

  Document document;
  MainWindow window;
  Scratch scratch;

  // In the scratch folder.
  QString path(const std::string& name) const { return QString::fromStdString(scratch.path(name)); }
  void open(const QString& path);
  // With its failing feeds.
  void openExample(const QString& name);
  // Saves ONNX text, as for modelFromText, in the scratch folder and opens it. Returns its path.
  QString openText(std::string_view text, const std::string& name = "model.onnx");

  // Until no job or layout is under way.
  void settle();
  void waitUntil(const std::function<bool()>& condition, const char* what = "the condition");

  QAction* action(const QString& id) const;
  void trigger(const QString& id);
  void press(Qt::Key key, Qt::KeyboardModifiers modifiers = {});
  // Clicks the visible button of that text, without "&" and "…", in the window or one of its dialogs.
  void click(const QString& text);
  void drop(const QStringList& paths);
  // Answers the file dialog that is open.
  void chooseFile(const QString& path);

  // The first visible widget of that type, with that accessible or object name if one is given; null if there is none.
  template <class Widget>
  Widget* find(const QString& name = {}) const {
    return static_cast<Widget*>(
        findWidget(name, [](QWidget* widget) { return dynamic_cast<Widget*>(widget) != nullptr; }));
  }
  // All that the visible labels in the widget say.
  static QString textOf(const QWidget* widget);
  QString notice();

 private:
  QWidget* findWidget(const QString& name, bool (*hasType)(QWidget*)) const;
};

}  // namespace onnxscope

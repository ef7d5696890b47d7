#pragma once

#include <QObject>
#include <QStringList>

#include <functional>

class QMessageBox;

namespace onnxscope {

class Workbench;

// Every way into a model: the dialog, recent files, examples, drops and reloading. Unsaved edits are asked about first.
class Opener : public QObject {
 public:
  // Adds its actions to the File menu and the toolbar.
  explicit Opener(Workbench& workbench);

  void chooseFile();
  // `then` is called once the model is open.
  void open(const QString& path, std::function<void()> then = {}, bool followLinks = false);
  void openExample(const QString& name, std::function<void()> then = {});
  // Opens it, and goes on to its fault.
  void showExample(const QString& name);
  void reload(bool followLinks = false);
  // Calls `proceed` at once, or when the user has exported the edits or given them up.
  void whenEditsAreSafe(std::function<void()> proceed);

 protected:
  bool eventFilter(QObject* watched, QEvent* event) override;

 private:
  void addRecentMenu();
  // Not yet shown.
  QMessageBox* askAboutEdits(std::function<void()> proceed);
  void offerNewFile();
  void renewOffers();

  Workbench& workbench_;
  bool isOutdated_ = false;  // Another program has written the model or its data.
};

}  // namespace onnxscope

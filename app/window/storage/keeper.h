#pragma once

#include <QObject>
#include <QThreadPool>

#include <atomic>

namespace onnxscope {

class Document;
class Opener;
class Workbench;

// Keeps what the user would otherwise set up again: recent files, the provider, each model's feeds, sizes and
// breakpoints, and a copy of unsaved edits in case of a crash.
class Keeper : public QObject {
 public:
  Keeper(Workbench& workbench, Opener& opener);
  // Finishes what it was writing.
  ~Keeper() override;

 private:
  void restoreFeeds();
  void saveFeeds();
  void offerRecovery();
  void saveEdits();
  void forgetEdits();

  Workbench& workbench_;
  Document& document_;
  QString path_;
  bool hasSavedEdits_ = false;
  std::atomic<int> newestEdits_ = 0;
  // One thread, so that writes land in order. Stop does not cancel them.
  QThreadPool writer_;
};

}  // namespace onnxscope

#pragma once

#include <QObject>
#include <QThreadPool>

#include <atomic>

#include "app/window/storage/model_memory.h"

namespace onnxscope {

class Document;
class NoticeBar;

// Keeps what the user would otherwise set up again: recent files, the provider, each model's feeds, sizes and
// breakpoints, and a copy of unsaved edits in case of a crash. Its destructor finishes what it was writing.
class Keeper : public QObject {
 public:
  Keeper(Document& document, NoticeBar& notices);

  // For when the user has given the edits up.
  void forgetEdits();

 private:
  // Writes one file in the background, and skips what a newer write would replace. Stop does not cancel it.
  class Writer {
   public:
    Writer() { thread_.setMaxThreadCount(1); }
    void replace(std::function<void()> write);
    // After what was asked for so far, which no later write then replaces.
    void then(std::function<void()> work);
    void wait() { thread_.waitForDone(); }

   private:
    std::shared_ptr<std::atomic<bool>> isObsolete_;
    QThreadPool thread_;
  };

  void followOpenedModel();
  void restoreFeeds(const QString& path);
  void saveFeeds();
  void offerRecovery();
  void saveEdits();

  Document& document_;
  NoticeBar& notices_;
  QString path_;  // Empty while nothing is to be kept.
  bool hasSavedEdits_ = false;
  ModelMemory stored_;  // What the file of feeds holds. It belongs to that writer's thread.
  Writer feedsWriter_;
  Writer editsWriter_;
};

}  // namespace onnxscope

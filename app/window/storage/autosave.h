#pragma once

#include "app/window/storage/feed_autosave.h"

namespace onnxscope {

class NoticeBar;
class StoredEdits;

// Keeps what the user would otherwise set up again: recent files, the provider, each model's feeds, and unsaved edits
// in case of a crash. Its destructor finishes what it was writing.
class Autosave : public QObject {
 public:
  Autosave(Document& document, NoticeBar& notices);

  // For when the user has given this window's edits up.
  void forgetEdits();

 private:
  void followOpenedModel();
  void saveEdits();

  void findAbandonedEdits();
  void offerRecovery();
  void recover();
  void discardAbandonedEdits();

  Document& document_;
  NoticeBar& notices_;
  FeedAutosave feeds_;
  QString path_;  // Empty while nothing is to be kept.
  std::shared_ptr<StoredEdits> own_;
  std::shared_ptr<StoredEdits> abandoned_;  // Those on offer.
  std::shared_ptr<std::atomic<ModelPtr>>
      recovered_;                 // While they are being recovered: where the job leaves its result.
  bool lastWriteWorked_ = false;  // It belongs to the writer's thread.
  BackgroundWriter writer_;
};

}  // namespace onnxscope

#pragma once

#include <QObject>

#include "app/window/storage/background_writer.h"
#include "app/window/storage/model_memory.h"

namespace onnxscope {

class Document;

// Remembers each model's feeds, sizes and breakpoints, and puts them back when it is opened again.
class FeedAutosave : public QObject {
 public:
  explicit FeedAutosave(Document& document);

  // The model that was just opened; empty for one that is not to be remembered.
  void follow(const QString& modelPath);

 private:
  void restore(ModelMemory memory);
  void save();

  Document& document_;
  QString file_;
  ModelMemory stored_;  // What the file holds. It belongs to the writer's thread.
  BackgroundWriter writer_;
};

}  // namespace onnxscope

#pragma once

#include <QDateTime>
#include <QLockFile>

#include "core/model/load.h"
#include "core/model/patch.h"
#include "core/passes/edit.h"

namespace onnxscope {

// One window's unsaved edits of one model, on disk. While this exists, no other window sees them.
class StoredEdits {
 public:
  // A new place, with nothing in it yet.
  static std::shared_ptr<StoredEdits> create(const QString& modelPath);
  // The newest edits that no window holds; null if there are none.
  static std::shared_ptr<StoredEdits> claimAbandoned(const QString& modelPath);
  explicit StoredEdits(const QString& path);

  Result<> write(const Model& original, const Model& edited);
  void remove();

  // Whether the model or its data was written after the edits were.
  bool areOlderThan(const Model& model) const;
  // Reads them when it is applied.
  Edit recovery(LoadOptions options) const;

 private:
  QString path_;  // A patch's folder, or the whole model that release 0.1 stored.
  QLockFile lock_;
  PatchFolder folder_;
};

}  // namespace onnxscope

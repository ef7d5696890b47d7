#pragma once

#include <QUndoStack>

#include <deque>

#include "core/base/progress.h"
#include "core/passes/edit.h"
#include "core/shapes/shapes.h"

namespace onnxscope {

class JobList;

struct Snapshot {
  ModelPtr model;
  ShapesPtr shapes;
  bool editedByHand = false;
};

// Infers the shapes.
Result<Snapshot> snapshotOf(const Result<ModelPtr>& model, bool editedByHand, const Progress& progress);

// The snapshots of one model. Edits are made in the background, in the order given, and can be undone.
class History : public QObject {
  Q_OBJECT

 public:
  explicit History(JobList& jobs) : jobs_(jobs) {}

  // Forgets all edits, silently, and returns what was current.
  Snapshot restart(Snapshot loaded);
  void apply(Edit edit, bool byHand);
  // An edit that is made already.
  void push(const std::string& title, Snapshot edited);
  void dropPendingEdits();

  bool isEditing() const { return !pending_.empty(); }
  const Snapshot& current() const { return current_; }
  const ModelPtr& original() const { return original_; }
  QUndoStack& undoStack() { return undoStack_; }

 signals:
  // By an edit, an undo or a redo.
  void moved(const onnxscope::Snapshot& previous);
  void failed(QString message);

 private:
  class Move;
  struct PendingEdit {
    Edit edit;
    bool byHand;
  };

  void startFirstPending();
  void finishFirstPending(const Result<Snapshot>& edited);

  JobList& jobs_;
  Snapshot current_;
  ModelPtr original_;
  std::deque<PendingEdit> pending_;  // The first is under way.
  QUndoStack undoStack_;
};

}  // namespace onnxscope

#include "app/document/history.h"

#include "app/document/job_list.h"
#include "app/style/text.h"
#include "core/base/text.h"
#include "core/model/lineage.h"
#include "core/shapes/infer.h"

namespace onnxscope {
namespace {

const QString editing = "Editing";

}  // namespace

Result<Snapshot> snapshotOf(const Result<ModelPtr>& model, bool editedByHand, const Progress& progress) {
  if (!model) return fail(model.error());
  return inferShapes(**model, {}, progress).map([&](ShapesPtr shapes) {
    return Snapshot{*model, std::move(shapes), editedByHand};
  });
}

// Holds whichever of its two snapshots is not the current one.
class History::Move : public QUndoCommand {
 public:
  Move(History& history, const QString& title, Snapshot after)
      : QUndoCommand(title), history_(history), other_(std::move(after)) {}

  void undo() override { redo(); }
  void redo() override {
    // They were meant for the snapshot that is being left.
    history_.dropPendingEdits();
    std::swap(history_.current_, other_);
    emit history_.moved(other_);
  }

 private:
  History& history_;
  Snapshot other_;
};

Snapshot History::restart(Snapshot loaded) {
  dropPendingEdits();
  undoStack_.clear();
  original_ = loaded.model;
  return std::exchange(current_, std::move(loaded));
}

void History::apply(Edit edit, bool byHand) {
  pending_.push_back({std::move(edit), byHand});
  if (pending_.size() == 1) startFirstPending();
}

void History::push(const std::string& title, Snapshot edited) {
  undoStack_.push(new Move(*this, withoutMnemonics(qs(printable(title))), std::move(edited)));
}

void History::dropPendingEdits() {
  pending_.clear();
  jobs_.cancel(editing);
}

void History::startFirstPending() {
  jobs_.start<Snapshot>(
      editing, this,
      [from = current_, next = pending_.front()](const Progress& progress) {
        return snapshotOf(next.edit.apply(from.model, progress), from.editedByHand || next.byHand, progress);
      },
      std::bind_front(&History::finishFirstPending, this));
}

void History::finishFirstPending(const Result<Snapshot>& edited) {
  std::deque<PendingEdit> queue = std::exchange(pending_, {});
  if (!edited) return emit failed(qs(edited.error().message));
  const ModelPtr before = current_.model;
  push(queue.front().edit.title, *edited);
  queue.pop_front();
  // A model that was built anew gives their ids to other nodes.
  if (!queue.empty() && !lineageBetween(*before, *edited->model)) {
    return emit failed("An edit was not made, because the one before it replaced the whole model. Make it again.");
  }
  for (PendingEdit& later : queue) apply(std::move(later.edit), later.byHand);
}

}  // namespace onnxscope

#include "moc_history.cpp"

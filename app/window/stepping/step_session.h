#pragma once

#include <QObject>

#include "app/services/stepped_run.h"

namespace onnxscope {

class Document;

// Stepping through the document's model. It ends on Stop, on a whole run, and when what it runs changes.
class StepSession : public QObject {
  Q_OBJECT

 public:
  StepSession(Document& document, QObject* parent);

  // Starts the session if need be. `command` is asked once the previous one has ended; of those that wait, the newest
  // wins. The document's breakpoints are added to it.
  void go(std::function<StepCommand()> command);
  void end();

  bool isActive() const { return active_; }
  // Null until the first command has ended.
  const Pause* pause() const { return pause_ ? &*pause_ : nullptr; }
  std::shared_ptr<SteppedRun> run() const { return run_; }
  // Whether a run would pause anywhere.
  bool hasBreakpoints() const;

  bool breakOnNonFinite = false;
  bool breakOnShapes = false;

 signals:
  void changed();
  void paused();

 private:
  void startWaiting();
  void arrive(Result<Pause> pause);
  void explainFailure();

  Document& document_;
  bool active_ = false;
  std::shared_ptr<SteppedRun> run_;
  std::optional<Pause> pause_;
  std::function<StepCommand()> waiting_;
};

}  // namespace onnxscope

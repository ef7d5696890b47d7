#pragma once

#include <QObject>

#include "app/services/iteration_reader.h"
#include "app/services/stepped_run.h"

namespace onnxscope {

class Document;
class StepSession;

// Gets any value of the model: from the file, the last run or the stepping session, or else by stepping there in the
// background, which leaves the session where it is.
class ValueFetcher : public QObject {
 public:
  // `origin` says in a few words where it came from.
  using Fetched = std::function<void(ValueId id, const Result<Datum>& datum, const QString& origin)>;

  ValueFetcher(Document& document, StepSession& session, Fetched fetched, QObject* parent);

  // Only the newest request is answered; "none" withdraws it. `iteration` is for a value in a loop's body.
  void fetch(ValueId id, std::optional<int64_t> iteration = {});

 private:
  void startWanted();
  void startAtIteration(ValueId id, int64_t iteration);
  void start(ValueId id, const QString& origin, std::function<Result<Datum>(const Progress&)> work);
  void forget();

  Document& document_;
  StepSession& session_;
  Fetched fetched_;
  ValueId wanted_;
  std::optional<int64_t> iteration_;
  bool isStale_ = false;  // The request was renewed while its job ran.
  std::shared_ptr<SteppedRun> ahead_;
  std::shared_ptr<IterationReader> iterations_;
};

}  // namespace onnxscope

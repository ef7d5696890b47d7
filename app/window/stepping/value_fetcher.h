#pragma once

#include <QObject>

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

  // Only the newest request is answered; "none" withdraws it.
  void fetch(ValueId id);

 private:
  void startWanted();
  void start(ValueId id, const QString& origin, std::function<Result<Datum>(const Progress&)> work);
  void forget();

  Document& document_;
  StepSession& session_;
  Fetched fetched_;
  ValueId wanted_;
  bool isStale_ = false;  // The request was renewed while its job ran.
  std::shared_ptr<SteppedRun> ahead_;
};

}  // namespace onnxscope

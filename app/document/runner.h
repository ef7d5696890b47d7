#pragma once

#include <QObject>

#include "app/services/diagnosed_run.h"

namespace onnxscope {

class JobList;

// Runs the whole model in the background, and then checks its outputs with further runs.
class Runner : public QObject {
  Q_OBJECT

 public:
  Runner(JobList& jobs, std::shared_ptr<Worker> worker) : jobs_(jobs), worker_(std::move(worker)) {}

  void start(const AnalysisPtr& analysis, const ProviderConfig& config, RunOptions options);
  // Cancels what is under way and drops the last run, silently.
  void forget();

  // The checks do not count.
  bool isRunning() const;
  const DiagnosedRunPtr& last() const { return last_; }

 signals:
  // With the analysis whose sizes the run's diagnostics quote.
  void ran(const onnxscope::AnalysisPtr& quoted);
  // The checks have added to the diagnostics of last(). `checked` follows.
  void foundHiddenFault();
  void checked();
  void failed(QString message);

 private:
  void startChecks();
  void finishChecks(const Result<DiagnosedRunPtr>& result);

  JobList& jobs_;
  std::shared_ptr<Worker> worker_;
  DiagnosedRunPtr last_;
};

}  // namespace onnxscope

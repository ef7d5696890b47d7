#pragma once

#include <QObject>

#include "app/document/history.h"
#include "app/services/diagnosed_run.h"

namespace onnxscope {

// Analyses a model for its feeds and its runtime in the background. It first asks what that runtime is like.
class Analyser : public QObject {
  Q_OBJECT

 public:
  Analyser(JobList& jobs, std::shared_ptr<Worker> worker) : jobs_(jobs), worker_(std::move(worker)) {}

  void start(Snapshot snapshot, FeedPlan plan);
  // Starts the last one again if it was cancelled or failed.
  void resume();
  // The next analysis is for this runtime.
  void useRuntime(ProviderConfig config);
  // Starting it takes a while, which can pass while a model is read.
  void startRuntime();

  // Of the last start(); null until it is done.
  const AnalysisPtr& current() const { return current_; }

 signals:
  void analysed();
  void failed(QString message);

 private:
  JobList& jobs_;
  std::shared_ptr<Worker> worker_;
  Snapshot snapshot_;
  FeedPlan plan_;
  ProviderConfig config_;
  std::optional<RuntimeTraits> traits_;
  NodeLoaderPtr loader_;  // Made with the traits.
  AnalysisPtr current_;
};

}  // namespace onnxscope

#pragma once

#include <QObject>

#include "app/services/sample_runs.h"

namespace onnxscope {

class Document;

// The document's samples, of which one is its feed. The set goes when other feeds take that one's place.
class SampleSet : public QObject {
  Q_OBJECT

 public:
  static SampleSet& of(Document& document);

  // Empty if there are none. Inputs that the samples do not give get what the document feeds them.
  Samples samples() const;
  size_t size() const { return samples_.size(); }
  const std::string& name(size_t index) const { return samples_.name(index); }
  size_t current() const { return current_; }
  // Of the last runAll(), until the model or the provider changes.
  const SampleRuns& runs() const { return runs_; }

  // Feeds the first.
  void use(Samples samples);
  void clear();
  void select(size_t index);
  // Then it runs the first that has a problem again, to diagnose it.
  void runAll();
  bool isRunningAll() const;

 signals:
  void changed();
  void currentChanged();
  void runsChanged();

 private:
  explicit SampleSet(Document& document);

  std::set<std::string> fedInputs() const;
  void forgetRuns();

  Document& document_;
  Samples samples_;
  size_t current_ = 0;
  std::string origin_;  // What the feed plan says of the inputs that a sample has fed.
  SampleRuns runs_;
};

}  // namespace onnxscope

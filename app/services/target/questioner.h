#pragma once

#include "app/services/reduce/cutter.h"

namespace onnxscope::target {

// A model as it is put to the target.
struct Question {
  ModelPtr model;
  NamedData feeds;
  std::vector<NodeId> setAside;  // Refused nodes that are cut out, so that the target gets to the others.
};

// Nodes of one operator that the target does not take, for one reason.
struct Refused {
  std::vector<NodeId> nodes;  // In the order of the graph. Empty if no part of the model shows the refusal.
  std::string message;        // The target's words about the first.
  bool isNamed = true;        // Otherwise it was found by narrowing down.
  bool isLeftToCpu = false;
};

// Asks a target about a model and pieces of it, until it knows which nodes are in the way.
class Questioner {
 public:
  Questioner(Worker& worker, ProviderConfig config, RuntimeTraits traits, const Progress& progress)
      : worker_(worker), config_(std::move(config)), traits_(std::move(traits)), experiment_(worker, progress) {}

  // What one answer shows: often only the first refusal. Empty if the target takes it all. If it names no node, the
  // `suspect` is tried first.
  std::vector<Refused> ask(const Question& question, NodeId suspect = {});
  // The same for an answer that is at hand.
  std::vector<Refused> read(const Question& question, const RunFailure& failure);

  bool hasAskedEnough() const { return asked_ >= mostQuestions; }
  const Experiment& experiment() const { return experiment_; }

 private:
  class Session;
  static constexpr int mostQuestions = 600;

  RunResult put(const Piece& piece);

  Worker& worker_;
  ProviderConfig config_;
  RuntimeTraits traits_;
  Experiment experiment_;
  std::optional<bool> onlyBuilds_;
  int asked_ = 0;
  std::map<std::string, std::string> reasonsAlone_;  // By the key of a node; empty for one that is accepted.
};

}  // namespace onnxscope::target

#pragma once

#include "core/model/ids.h"
#include "core/tensor/datum.h"

namespace onnxscope {

// The model's fault, as opposed to an Error, which means that the run could not be tried.
struct RunFailure {
  enum class Stage { Load, Feed, Run, Crash };

  Stage stage = Stage::Run;
  std::string message;  // The runtime's own words.
  NodeId node;          // In the user's model.
  ValueId value;        // When the runtime names a tensor or an input.
  bool exact = false;   // False when `node` was mapped back from a fused node, or is none.
};

// The time of one kernel, which after fusion may stand for several of the user's nodes, or for none.
struct KernelTime {
  std::string name;
  std::string opType;
  std::vector<NodeId> nodes;
  double seconds = 0;
};

// What to record besides the outputs. None of these changes what the model computes.
struct RunOptions {
  bool profile = false;
  bool keepOptimizedModel = false;
  bool seedRandomOperators = false;  // For runs that are repeated or compared.
  int repeats = 1;                   // Times and the profile are those of the last, so that it can be a warm one.
  bool loadOnly = false;             // Nothing is run, so the result tells only whether the runtime loads the model.
};

struct RunResult {
  NamedData outputs;
  std::optional<RunFailure> failure;
  double loadSeconds = 0;
  double runSeconds = 0;
  std::map<NodeId, std::string> placement;        // Which execution provider got a node, or which runtime lent it.
  std::map<NodeId, std::string> fallbackReasons;  // Why an execution provider left a node, where it says so.
  bool isOnlyBuilt = false;                       // See ProviderInfo::onlyBuilds. There are no outputs.
  std::vector<KernelTime> profile;
  bool isProfiledByNode = false;  // Each node was timed alone, since the runtime's profiler could not hold the run.
  ModelPtr optimizedModel;
  std::vector<std::string> passes;  // The optimiser's passes that changed the graph; with keepOptimizedModel.
  std::vector<std::string> log;
};

}  // namespace onnxscope

#pragma once

#include <set>

#include "providers/api/run.h"

namespace onnxscope {

// How far to go. Every command also ends at a breakpoint, a failure or the end of the model.
struct StepCommand {
  enum class Kind {
    Over,  // One node, with all of its subgraphs.
    Into,  // One node, or to the first node of its subgraph or function.
    Out,   // To the end of the current subgraph's node.
    Back,  // To where the previous command started.
    Continue,
  };

  Kind kind = Kind::Continue;
  std::set<NodeId> skip;          // Over and Into go on through these: folded plumbing, or the rest of a module.
  std::set<NodeId> breakpoints;   // Pauses before them, though not before the node that it starts at.
  NodeId until;                   // Pauses after it.
  bool breakOnNonFinite = false;  // Pauses after a node that makes NaN or Inf out of finite inputs.
  std::map<ValueId, Dims> expectedShapes;  // Pauses after a node whose output has another shape.
  int64_t mostBytes = 0;                   // Pauses in the main graph once the values kept have grown by so much.
  bool dropsValues = false;                // First drops the values that no node needs any more.
};

// What a step showed of a value, without its data.
struct Observation {
  Datum::Kind kind = Datum::Kind::None;
  ElementType type = ElementType::Undefined;
  Dims dims;
  int64_t nans = 0;
  int64_t infinities = 0;
};

// One level of If, Loop, Scan or function call that execution is inside of.
struct StepFrame {
  NodeId node;
  GraphId graph;
  int64_t iteration = 0;
};

struct StepState {
  enum class Reason { Stepped, Breakpoint, NonFinite, ShapeDiffers, Failed, Finished };

  Reason reason = Reason::Stepped;
  NodeId next;                              // About to run; none when finished.
  NodeId last;                              // Ran most recently.
  std::vector<StepFrame> frames;            // Outermost first.
  std::vector<NodeId> done;                 // In the order in which they first ran.
  std::map<ValueId, Observation> observed;  // The latest, for a value in a loop.
  std::optional<RunFailure> failure;
};

}  // namespace onnxscope

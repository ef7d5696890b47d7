#pragma once

#include "app/services/timing.h"

namespace onnxscope {

// The first run of a session allocates and warms up, so the profile is that of a later one.
inline constexpr RunOptions profiledRun{.profile = true, .repeats = 3};

struct ProfileRow {
  std::string name;
  std::string detail;  // A node's operator and what was fused with it; the number of nodes of an operator or a module.
  double seconds = 0;
  NodeId node;         // The slowest of them.
  std::string module;  // The key of a module's row.
};

// Where a run's time went, in terms of the user's graph. Rows come slowest first.
struct Profile {
  Timing timing;  // Of runs without the profiler.
  std::optional<Sweep> sweep;
  double runSeconds = 0;          // Of the profiled run, by the clock.
  double kernelSeconds = 0;       // The rest of the run is the runtime's own work between kernels.
  double attributedSeconds = 0;   // In kernels that stand for nodes of the user's graph.
  std::vector<ProfileRow> nodes;  // A fused kernel counts for its first node.
  std::vector<ProfileRow> operators;
  std::vector<ProfileRow> modules;     // Each with all that is inside it.
  std::vector<ProfileRow> families;    // Likewise, with one row for the same part of all layers of a stack.
  std::map<NodeId, NodeId> fusedInto;  // The other nodes of fused kernels.
  std::vector<double> secondsByNode;   // By index.
  bool isByNode = false;               // See RunResult::isProfiledByNode.

  double shareOf(double seconds) const { return kernelSeconds > 0 ? seconds / kernelSeconds : 0; }
  std::string summary() const;
};

// It leaves the timing and the sweep to the caller.
Profile summariseProfile(const ModelPtr& model, const ShapesPtr& shapes, const RunResult& run);

}  // namespace onnxscope

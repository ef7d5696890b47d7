#pragma once

#include "core/diagnose/analysis.h"
#include "providers/api/config.h"
#include "providers/api/run.h"

// How ONNX Runtime has divided a model between an execution provider and the CPU.
namespace onnxscope {

// A node that the execution provider left to the CPU.
struct CpuFallback {
  NodeId node;
  std::string reason;  // The runtime's own words. Empty if it gives none.
  // If it separates two partitions: how many nodes they hold, and how many nodes on the CPU separate them.
  int64_t joins = 0;
  int64_t separators = 0;
  int64_t bytes = 0;  // Of the tensors that cross to it and from it.
};

struct Partitions {
  std::string provider;  // "WebGpu". Empty if the run has no placement, and then so is all else.
  // What the provider runs without waiting for the CPU, in the order of running.
  std::vector<std::vector<NodeId>> parts;
  // First those whose replacement would join the most. Arithmetic on sizes is not among them.
  std::vector<NodeId> leftToCpu;
  std::map<NodeId, CpuFallback> fallbacks;  // For each of those.
  std::vector<NodeId> sizeArithmetic;       // On the CPU, where it belongs.
  // For each node of `parts` its number from 1, and 0 for those left to the CPU. A node that the runtime has fused into
  // another, or removed, goes with its neighbour.
  std::map<NodeId, int> regions;
  // The tensors that one side computes and the other reads, in one run. The model's inputs and outputs do not count.
  std::vector<ValueId> crossing;
  int64_t crossingBytes = 0;
  bool areAllSizesKnown = true;

  int64_t takenNodes() const;
  // "WebGpu took 41 nodes in 2 partitions, and left 3 to the CPU; 4 tensors cross, with 12 KiB".
  std::string summary() const;
};

// The result may be that of RunOptions::loadOnly.
Partitions partitionsOf(const Analysis& analysis, const ProviderConfig& config, const RunResult& result);

// One for each operator that is left to the CPU, in the order of the ranking.
Diagnostics fallbackDiagnostics(const Analysis& analysis, const Partitions& partitions);

}  // namespace onnxscope

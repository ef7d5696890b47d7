#include "providers/onnxruntime/kernel_origins.h"

#include <algorithm>

#include "core/model/model.h"
#include "core/model/node_finder.h"

// A kernel is anchored in the user's graph by its name and by the names of its outputs, one of which survives nearly
// every fusion. The nodes that no kernel is anchored at were fused away, and go to the kernel next to them. A kernel
// with no anchor (a change of layout, a cast, a copy) is charged to the node that it serves.
namespace onnxscope::ort {
namespace {

class Matcher {
 public:
  Matcher(const Model& original, const Model& optimized)
      : original_(original),
        optimized_(optimized),
        inOriginal_(original),
        inOptimized_(optimized),
        origins_(optimized.nodeSlots()),
        claimed_(original.nodeSlots()) {}

  KernelOrigins match() {
    const auto kernels = optimized_.allNodes();
    for (const NodeId kernel : kernels) anchor(optimized_.node(kernel));
    for (const NodeId kernel : kernels) absorbFollowers(optimized_.node(kernel));
    for (const NodeId kernel : kernels) absorbForerunners(origins_[kernel.index]);
    KernelOrigins byName;
    for (const NodeId kernel : kernels) byName[optimized_.node(kernel).name] = originsOf(optimized_.node(kernel));
    return byName;
  }

 private:
  ValueId originalOf(ValueId value) const { return value ? inOriginal_.value(optimized_.value(value).name) : value; }
  bool survives(ValueId value) const { return bool(inOptimized_.value(original_.value(value).name)); }

  bool isFolded(NodeId node) const {
    return std::ranges::all_of(original_.node(node).inputs, [&](ValueId id) { return !id || original_.constant(id); });
  }

  void claim(std::vector<NodeId>& origins, NodeId node) {
    if (!node || std::ranges::find(origins, node) != origins.end()) return;
    origins.push_back(node);
    claimed_[node.index] = true;
  }

  void anchor(const Node& kernel) {
    std::vector<NodeId>& origins = origins_[kernel.id.index];
    claim(origins, inOriginal_.find(kernel.name, kernel.opType).node);
    for (const ValueId output : kernel.outputs) {
      if (const ValueId value = originalOf(output)) claim(origins, original_.producer(value));
    }
  }

  // A kernel whose output was renamed may have swallowed the activation after it.
  void absorbFollowers(const Node& kernel) {
    std::vector<NodeId>& origins = origins_[kernel.id.index];
    if (origins.empty() || originalOf(kernel.output(0))) return;
    for (ValueId output = original_.node(origins.back()).output(0); output && !survives(output);) {
      const auto uses = original_.uses(output);
      if (uses.size() != 1 || claimed_[uses[0].node.index]) break;
      origins.push_back(uses[0].node);
      claimed_[uses[0].node.index] = true;
      output = original_.node(uses[0].node).output(0);
    }
  }

  void absorbForerunners(std::vector<NodeId>& origins) {
    for (size_t next = 0; next < origins.size(); ++next) {
      for (const ValueId input : original_.node(origins[next]).inputs) {
        const NodeId producer = input ? original_.producer(input) : NodeId{};
        if (!producer || claimed_[producer.index] || survives(input) || isFolded(producer)) continue;
        origins.push_back(producer);
        claimed_[producer.index] = true;
      }
    }
  }

  std::vector<NodeId> originsOf(const Node& kernel) const {
    std::vector<NodeId> origins = origins_[kernel.id.index];
    if (origins.empty()) return neighbourOf(kernel);
    // With no name to go by, the first node of a fusion is where its inputs meet.
    const bool named = bool(inOriginal_.find(kernel.name).node);
    std::sort(origins.begin() + (named ? 1 : 0), origins.end());
    return origins;
  }

  std::vector<NodeId> neighbourOf(const Node& kernel) const {
    std::vector<NodeId> neighbours;
    if (kernel.output(0)) {
      for (const Use& use : optimized_.uses(kernel.output(0))) neighbours.push_back(use.node);
    }
    if (kernel.input(0)) neighbours.push_back(optimized_.producer(kernel.input(0)));
    for (const NodeId neighbour : neighbours) {
      if (neighbour && !origins_[neighbour.index].empty()) return {origins_[neighbour.index].front()};
    }
    return {};
  }

  const Model& original_;
  const Model& optimized_;
  NodeFinder inOriginal_;
  NodeFinder inOptimized_;
  std::vector<std::vector<NodeId>> origins_;  // By kernel.
  std::vector<bool> claimed_;                 // By the user's node.
};

}  // namespace

KernelOrigins kernelOrigins(const Model& original, const Model& optimized) {
  return Matcher(original, optimized).match();
}

}  // namespace onnxscope::ort

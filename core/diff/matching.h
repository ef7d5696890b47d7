#pragma once

#include "core/base/progress.h"
#include "core/base/result.h"
#include "core/model/lineage.h"

namespace onnxscope {

// Pairs of parts of two models, each part in at most one.
template <class PartId>
class Pairing {
 public:
  Pairing() = default;
  Pairing(int slotsBefore, int slotsAfter) : before_(slotsAfter), after_(slotsBefore) {}

  void add(PartId before, PartId after) {
    if (!before || !after) return;
    before_[after.index] = before;
    after_[before.index] = after;
  }
  // Each takes a part of the other model, and gives "none" if it has no partner.
  PartId before(PartId after) const { return after ? before_[after.index] : after; }
  PartId after(PartId before) const { return before ? after_[before.index] : before; }

 private:
  std::vector<PartId> before_;
  std::vector<PartId> after_;
};

// Which part of one model is which of another.
struct Matching {
  Pairing<NodeId> nodes;
  Pairing<ValueId> values;
  Pairing<GraphId> graphs;
  // The outputs of the main graphs. An output keeps its partner when a node is put in front of it.
  Pairing<ValueId> outputs;
  // Paired nodes of the model after that have the same operator, attributes and weights as before.
  std::vector<bool> isUnchanged;
};

namespace diff {
class WeightComparer;

// Goes by structure: names decide only between the main graphs' inputs and outputs, and where the structure has shown
// that they were kept. Of two snapshots of one model, the edits tell which part is which. Throws when cancelled.
Matching matchModels(const Model& before, const Model& after, WeightComparer& weights, const Progress& progress);
}  // namespace diff

// A lineage for two models that were loaded apart. A value descends from the one whose place it takes, so the output of
// a fused node descends from the output of the last node that it replaces.
Result<Lineage> matchLineage(const Model& before, const Model& after, const Progress& progress = {});

}  // namespace onnxscope

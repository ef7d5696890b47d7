#pragma once

#include "app/services/common/experiment.h"
#include "core/model/editor.h"
#include "core/shapes/shapes.h"

namespace onnxscope {

struct Piece {
  ModelPtr model;
  NamedData feeds;
};

// Cuts any set of a main graph's nodes out as a model. Where an edge is cut, it is fed what flowed there.
class Cutter {
 public:
  // What the cut edges are declared as. A symbol can be the fault, and a fixed size can move a failure to load time.
  enum class Ports { InferredShapes, RanksOnly };

  Cutter(ModelPtr model, NamedData feeds, ProviderConfig config, const Experiment& experiment);

  // Nothing if it would need a feed that is not known or that an .npz cannot hold, unless it is not meant to run.
  std::optional<Piece> cut(std::vector<NodeId> nodes, Ports ports, bool mustRun);
  // Steps through the model, if no cut has needed that yet.
  const StepState& stepped();

 private:
  std::vector<ValueId> outputsOf(const std::vector<NodeId>& nodes) const;
  DeclaredType portType(ValueId id, Ports ports);
  const std::optional<Datum>& recorded(ValueId id);
  bool feedInputs(ModelEditor& editor, Ports ports, bool mustRun, NamedData& feeds);

  ModelPtr model_;
  NamedData feeds_;
  ProviderConfig config_;
  const Experiment& experiment_;
  ShapesPtr shapes_;
  std::unique_ptr<Stepper> stepper_;
  std::vector<int> position_;  // By node: in the file.
  std::map<ValueId, std::optional<Datum>> recorded_;
  int64_t recordedBytes_ = 0;
};

}  // namespace onnxscope

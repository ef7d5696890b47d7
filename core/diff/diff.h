#pragma once

#include "core/diff/matching.h"
#include "core/diff/weights.h"
#include "core/model/selection.h"

namespace onnxscope {

// One thing that differs between two models. What merely follows from it, such as the sizes of later tensors or the
// new input of the node behind an added one, is no change of its own.
struct ModelChange {
  enum class Kind { Interface, Added, Removed, Replaced, Attribute, Weight, Rewired };

  Kind kind = Kind::Interface;
  Selection inBefore;  // The node and the tensor that it concerns in each model, where there are any.
  Selection inAfter;
  std::string subject;  // "attribute alpha", "input 1", "output logits"; empty for a whole node.
  std::string was;      // Empty if it is new.
  std::string is;       // Empty if it is gone.
  std::optional<WeightMove> move;
  // "float32 [1, 8]": the node's output in each model, if its type or shape differs.
  std::string shapeWas;
  std::string shapeIs;
};

// "interface", "added" and so on.
std::string_view kindName(ModelChange::Kind kind);

struct ModelDiff {
  ModelPtr before;
  ModelPtr after;
  Matching matching;
  std::vector<ModelChange> changes;  // The interface first, and then in the order of the graph.
  std::vector<std::string> notes;    // Sentences on what differs without being a change, such as names and metadata.
  std::vector<std::string> unread;   // Why some weights could not be compared.

  // "2 added, 1 attribute changed"; "No difference".
  std::string summary() const;
  // The name of the change's node, or else of its tensor, as in the later model that has it.
  std::string placeOf(const ModelChange& change) const;
  // "attribute alpha: 0.1 → 0.2", with how far a weight moved and how the shape changed.
  std::string detailOf(const ModelChange& change) const;
};

// For two files, or for a model and one that was edited from it.
Result<ModelDiff> diffModels(const ModelPtr& before, const ModelPtr& after, const Progress& progress = {});

}  // namespace onnxscope

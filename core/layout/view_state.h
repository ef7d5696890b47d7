#pragma once

#include <map>
#include <set>

#include "core/layout/structure.h"
#include "core/model/selection.h"

namespace onnxscope::layout {

// What the user has opened, closed and switched. It outlives edits of the model.
struct ViewState {
  enum class Opening { Automatic, All, None };

  GraphId graph;  // None for the main graph.
  Opening opening = Opening::Automatic;
  std::map<std::string, bool> toggled;  // By a module's key: exceptions to the opening.
  std::set<NodeId> unfolded;
  bool shapeArithmetic = false;
  bool weights = true;
  bool names = true;
  bool attributes = false;
  bool horizontal = false;

  GraphId graphIn(const Model& model) const { return model.contains(graph) ? graph : model.mainGraph().id; }
  bool isOpen(const Module& module) const;
  bool isFolded(const Folding& folding, NodeId node) const;

  // Enters the graph, and opens the modules and the fold, that hide the target.
  void uncover(const Structure& structure, Selection target);
  void uncoverModule(const Structure& structure, int module);

  bool operator==(const ViewState&) const = default;
};

}  // namespace onnxscope::layout

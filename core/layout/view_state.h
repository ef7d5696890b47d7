#pragma once

#include <map>
#include <set>

#include "core/layout/structure.h"
#include "core/model/selection.h"

namespace onnxscope::layout {

// What the user has opened, closed and switched. It outlives edits of the model.
struct ViewState {
  enum class Opening {
    Automatic,
    All,      // Every operator has a card: idioms are open, stacks show all their layers, and no edge has a mark.
    Modules,  // Down to the idioms.
    None,
  };

  GraphId graph;  // None for the main graph.
  Opening opening = Opening::Automatic;
  std::map<std::string, bool> toggled;  // By a module's key: exceptions to the opening.
  std::map<std::string, int> layers;    // By a stack's key: the position of the layer that it shows.
  std::string alone;                    // The key of the only module to show.
  std::set<NodeId> unfolded;
  bool shapeArithmetic = false;
  bool weights = true;
  bool names = true;
  bool attributes = false;
  bool horizontal = false;

  GraphId graphIn(const Model& model) const { return model.contains(graph) ? graph : model.mainGraph().id; }
  bool isOpen(const Module& module) const;
  bool isFolded(const Folding& folding, NodeId node) const;
  // Whether it is drawn as a mark on an edge.
  bool isOnEdge(const Structure& structure, NodeId node) const;
  void setOnEdge(const Structure& structure, NodeId node, bool isOnEdge);

  // Whether the module is a stack that shows one layer at a time.
  bool picksLayer(const Module& module) const { return module.layers > 0 && opening != Opening::All; }
  int layerOf(const Module& stack) const;
  // What is open in the layer that was shown is open in this one too.
  void pickLayer(const Structure& structure, int stack, int position);
  // -1 while the whole graph is shown.
  int aloneIn(const Structure& structure) const;

  // Enters the graph, and opens the modules, the layers and the fold, that hide the target.
  void uncover(const Structure& structure, Selection target);
  void uncoverModule(const Structure& structure, int module);

  bool operator==(const ViewState&) const = default;
};

}  // namespace onnxscope::layout

#pragma once

#include "core/layout/labels.h"
#include "core/layout/wording.h"

namespace onnxscope::layout {

enum class BoxKind : uint8_t {
  Operator,
  Input,  // Also a value that comes from an outer graph, from outside a module shown alone, or from nowhere.
  Output,
  Idiom,  // A closed one.
  Collapsed,
  Layers,  // Those of a stack before, or after, the one that it shows.
  Frame,   // An open module.
};

struct Box {
  BoxKind kind = BoxKind::Operator;
  ops::Category category = ops::Category::Other;
  int parent = -1;  // The frame around it.
  int depth = 0;
  NodeId node;
  int module = -1;
  std::vector<ValueId> values;  // Of an input or output: several where numbered ones are drawn as one.

  // For hidden layers, and for the frame of the layer that is picked: the stack, and their positions in it.
  int stack = -1;
  int firstLayer = 0;
  int layerCount = 0;

  std::string title;
  std::string caption;
  std::vector<Row> rows;
  bool hasRowsInHeader = false;  // They are few and short.

  std::vector<int> inputs;  // Links, in the order of the operator's inputs.
  std::vector<int> outlets;

  bool isTerminal() const { return kind == BoxKind::Input || kind == BoxKind::Output; }
  bool isClosed() const { return module >= 0 && kind != BoxKind::Frame; }
  bool hasPicker() const { return stack >= 0 && kind == BoxKind::Frame; }
};

// A value leaving a box. Its links share one label.
struct Outlet {
  int box = 0;
  ValueId value;  // None where it stands for the rest of many between two collapsed modules.
  Label label;
  std::vector<NodeId> conversions;  // Between the box and the value, in order.
  std::string mark;                 // What is said of them.
  std::vector<int> links;
};

struct Link {
  int outlet = 0;
  int from = 0;
  int to = 0;
};

// The boxes and links of one graph in one state, without positions. Box 0 is the frame around all, and a frame comes
// before what it holds. Links join cards, never frames.
struct Diagram {
  GraphId graph;
  std::vector<Box> boxes;
  std::vector<Outlet> outlets;
  std::vector<Link> links;
  std::vector<ShortNames::Entry> legend;  // Of the names in the labels.

  // -1 where there is none. What is folded, collapsed or in a subgraph has the box that hides it. A stack that shows
  // one layer has that layer's frame.
  std::vector<int> boxOfNode;
  std::vector<int> boxOfModule;
  std::vector<int> outletOfValue;
  std::vector<int> terminalOfValue;
};

Diagram drawDiagram(const Structure& structure, const ViewState& state, const Progress& progress);

// `b` differs from `a` in its words at most, and can take its places.
bool haveSameForm(const Diagram& a, const Diagram& b);

}  // namespace onnxscope::layout

#pragma once

#include <array>

#include "core/base/result.h"
#include "core/layout/folding.h"
#include "core/layout/short_names.h"
#include "core/ops/category.h"

namespace onnxscope::layout {

// A child of a module: a module, or an unfolded node.
struct Member {
  int module = -1;
  NodeId node;
};

enum class ModuleKind : uint8_t {
  Named,      // By the exporter.
  Stack,      // Its children are its layers.
  Block,      // A layer that was found by its structure.
  Stage,      // What lies between two narrow places, or loose between two modules.
  SideChain,  // The preparation of a mask or a table.
  Idiom,
};

// A box that collapses. Each graph has one at its root, which is always open.
struct Module {
  ModuleKind kind = ModuleKind::Named;
  std::string name;       // An idiom's is its title.
  std::string className;  // For a module that was found by its structure, what it holds: "Conv ×6, Resize ×3".
  std::string caption;    // Of an idiom: the module or the node that it stands for, "q_proj".
  std::string key;        // Unique, and the same after an edit or a reload.
  GraphId graph;
  int parent = -1;
  int depth = 0;
  int end = 0;                                    // The modules inside it follow it, up to this index.
  int layers = 0;                                 // Of a stack; otherwise 0.
  NodeId main;                                    // Of an idiom: the node that it is named after.
  bool differs = false;                           // Of a layer: from most of its stack.
  ops::Category category = ops::Category::Other;  // What it mostly does.
  bool opensAtFirst = false;
  std::vector<Member> members;  // In the order of the graph.

  // Of all that is inside it.
  int nodeCount = 0;
  int cardCount = 0;  // Nodes that are not folded.
  double parameters = 0;
  std::array<int, ops::categoryCount> mix{};  // Of the cards.
};

// What is known of a model's drawing before anything is opened or closed.
struct Structure {
  ModelPtr model;
  ShapesPtr shapes;
  Folding folding;
  std::vector<bool> edgeMarks;  // By node: see findEdgeMarks().
  ShortNames names;
  std::vector<Module> modules;
  std::vector<int> rootOfGraph;
  // By node. A folded node is in the innermost module around all that use it, so it shows whenever one of them does.
  std::vector<int> moduleOfNode;
  std::vector<std::string> shortNames;  // By unfolded node: what the modules around it do not already say.

  // -1 if there is none.
  int moduleWithKey(std::string_view key) const;
  // Empty unless the module is a stack.
  std::vector<int> layersOf(int module) const;
  bool isInside(int module, int outer) const { return outer <= module && module < modules[outer].end; }
};

using StructurePtr = std::shared_ptr<const Structure>;

// The name to print: "encoder/layers.3/self_attn". Stacks and stages are left out of the paths of the named modules in
// them. Empty for the root of a graph.
std::string pathOf(const Structure& structure, int module);

StructurePtr findStructure(ModelPtr model, ShapesPtr shapes);
// Fails when cancelled or out of memory.
Result<StructurePtr> findStructure(ModelPtr model, ShapesPtr shapes, const Progress& progress);

}  // namespace onnxscope::layout

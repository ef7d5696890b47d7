#pragma once

#include <set>

#include "core/base/progress.h"
#include "core/base/result.h"
#include "core/model/model.h"
#include "core/shapes/shapes.h"

// An exporter that traces a model writes down the sizes that it saw, where the program had computed them.
namespace onnxscope {

using SymbolSet = std::set<std::string, std::less<>>;

struct Tracing {
  Sizes sizes;        // Of every input symbol. The model works on these, so they give each number its meaning.
  SymbolSet symbols;  // Those that are to be freed.
};

// A place where a number stands for a size.
struct BakedSite {
  NodeId node;
  ValueId holder;  // The input that holds the number; "none" for an attribute.
  int index = 0;   // Its element of the holder, or its axis when the holder is a weight of that size.
  int64_t number = 0;
  Expr meaning;
  bool isAxis = false;
};

// A number that stays as it is, but may have been computed from a traced size.
struct SuspectConstant {
  NodeId node;
  ValueId holder;                // "None" for an attribute.
  std::optional<double> number;  // Nothing for a list.
  std::string meaning;           // "1/sqrt(length)".
};

struct BakedSizeRepair {
  SymbolSet freed;
  std::vector<BakedSite> sites;  // In the order of the graph.
  std::vector<SuspectConstant> suspectConstants;
  bool isAmbiguous = false;  // A number matches more than one axis, as when both height and width were 224.
  ModelPtr model;            // Its stored shapes are not yet refreshed.
};

// The symbols that cannot grow or shrink from sizes that work.
SymbolSet rigidSymbols(const Shapes& shapes, const Sizes& working);
// The rigid symbols, those that an output declares but does not follow, and those that a Reshape folds into another
// axis.
SymbolSet suspectSymbols(const Model& model, const Shapes& shapes, const Sizes& working);
// For each leading symbol that an output declares: a node that works along an axis into which a Reshape has folded it,
// as a Softmax on [1, batch * 10] does.
std::map<std::string, NodeId> nodesMixingFoldedRows(const Model& model, const Shapes& shapes);
// Sizes that work. The suspects get the sizes that they were traced with, as far as the constants in the graph show
// them.
std::optional<Sizes> tracedSizes(const Model& model, const Shapes& shapes, const SymbolSet& suspects);

// Makes every number that stands for one of the symbols follow it, in a few passes of inference. Frees as many of the
// symbols as it can, and gives nothing if it can free none.
Result<std::optional<BakedSizeRepair>> freeBakedSizes(const ModelPtr& model, const Shapes& symbolic,
                                                      const Tracing& tracing, const Progress& progress);

}  // namespace onnxscope

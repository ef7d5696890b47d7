#pragma once

#include "core/cost/cost.h"
#include "core/layout/structure.h"

namespace onnxscope {

struct CostRow {
  std::string name;
  std::string detail;  // A node's operator, or how many nodes the row has.
  Cost cost;
  NodeId node;      // Of a node's row.
  int module = -1;  // Of a module's row; the first, of a family's.
};

// The cost of a model, or of one of its modules, in several groupings. Rows come in the order of the graph, and what
// costs nothing has none.
struct CostTable {
  Cost total;
  std::vector<CostRow> modules;  // Each with all that is inside it.
  // Likewise, with one row for the same part of all layers of a stack, and with the layers that are a single node.
  std::vector<CostRow> families;
  std::vector<CostRow> nodes;
  std::vector<CostRow> operators;
};

// With no module, of the whole model.
CostTable costTableOf(const ModelCost& cost, const layout::Structure& structure, int module = -1);

}  // namespace onnxscope

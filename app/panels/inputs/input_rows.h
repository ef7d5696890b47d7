#pragma once

#include <set>

#include "core/model/model.h"
#include "core/shapes/shapes.h"

// Which rows the Inputs panel has.
namespace onnxscope {

// One input, or numbered ones of one type and shape, such as a cache for each layer.
struct InputGroup {
  std::string title;  // Its name, or "past.*.key".
  std::vector<ValueId> inputs;
};

// A model with few inputs has a group for each, and so has a family whose title is in `listed`.
std::vector<InputGroup> groupInputs(const Model& model, const Shapes& shapes, const std::set<std::string>& listed);

// Whether the input is a flag, a scalar or a few numbers, whose values fit into a row.
bool holdsFewValues(const Model& model, ValueId input);

// The row of a symbol. It outlives edits, so that the rows under it stay where they are: if the symbol is gone, it
// shows what has become of the symbol's first axis.
struct SymbolRow {
  std::string identifier;
  std::string name;
  Place axis;

  static SymbolRow of(const Symbol& symbol);
  // Null if the axis has been pinned or removed.
  const Symbol* follow(const Model& model, const Shapes& shapes);
  std::optional<int64_t> pinnedSize(const Model& model, const Shapes& shapes) const;
};

}  // namespace onnxscope

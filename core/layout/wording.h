#pragma once

#include "core/layout/view_state.h"

// The words on cards and edges. All of them are printable and of bounded length.
namespace onnxscope::layout {

// A line of a card below its title.
struct Row {
  enum class Action { None, Unfold, Fold, Enter, ToEdge };

  std::string name;
  std::string text;
  std::vector<ValueId> values;  // The folded inputs that it stands for.
  GraphId body;                 // What it enters.
  Action action = Action::None;
};

std::vector<Row> rowsOf(const Structure& structure, const ViewState& state, const Node& node);
// The weight of a linear layer or a convolution.
std::vector<Row> idiomRows(const Structure& structure, const ViewState& state, const Module& idiom);

// "f32 [batch, seq, 64]".
std::string typeAndShapeText(const Structure& structure, ValueId value);
// "248 nodes · 1.2 M params".
std::string moduleCaption(const Structure& structure, int module);
// "past.12.key" gives "past.*.key".
std::string namePattern(std::string_view name);
// "1.2 M".
std::string roundedCount(double count);
// The end of a long path: "rotary_emb/Cast_4".
std::string shortValueName(const Model& model, ValueId value);
// "then_branch", or a function's name.
std::string graphTitle(const Model& model, GraphId graph);
// Printable, and cut if it is far too long for a card.
std::string cardText(std::string_view text);

}  // namespace onnxscope::layout

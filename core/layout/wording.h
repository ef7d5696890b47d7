#pragma once

#include "core/layout/view_state.h"

// The words on cards and edges. All of them are printable and of bounded length.
namespace onnxscope::layout {

// A line of a card below its title.
struct Row {
  enum class Action { None, Unfold, Fold, Enter };

  std::string name;
  std::string text;
  std::vector<ValueId> values;  // The folded inputs that it stands for.
  GraphId body;                 // What it enters.
  Action action = Action::None;
};

std::vector<Row> rowsOf(const Structure& structure, const ViewState& state, const Node& node);

// "f32 [batch, sequence, 64]".
std::string typeAndShapeText(const Shapes& shapes, ValueId value);
// "h = height // 16", for each alias that a shortened text uses.
std::vector<std::string> aliasesIn(const Shapes& shapes, std::string_view text);
// "248 nodes · 1.2 M parameters".
std::string moduleCaption(const Module& module);
// "1.2 M".
std::string roundedCount(double count);
// The end of a long path: "rotary_emb/Cast_4".
std::string shortValueName(const Model& model, ValueId value);
// "then_branch", or a function's name.
std::string graphTitle(const Model& model, GraphId graph);
// Printable, and cut if it is far too long for a card.
std::string cardText(std::string_view text);

}  // namespace onnxscope::layout

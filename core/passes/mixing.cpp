#include "core/passes/mixing.h"

#include <algorithm>
#include <set>

#include "core/model/operator_kinds.h"
#include "core/passes/axis_role.h"

namespace onnxscope {
namespace {

constexpr std::string_view moving =
    " Constant ConstantOfShape Expand Flatten Identity If Reshape Shape Size Squeeze Transpose Unsqueeze ";
constexpr std::string_view perElement = " CastLike DequantizeLinear ImageScaler OneHot QuantizeLinear ";
constexpr std::string_view perSample =
    " Attention AveragePool BatchNormalization Conv ConvInteger ConvTranspose Crop DepthToSpace GlobalAveragePool"
    " GlobalLpPool GlobalMaxPool GridSample GroupNormalization InstanceNormalization LRN LpPool MaxPool QLinearConv"
    " RotaryEmbedding SpaceToDepth ";
// These keep the size of any axis that they leave alone.
constexpr std::string_view resizing = " ArgMax ArgMin Einsum Pad Resize Tile Upsample ";

class MixingFinder {
 public:
  MixingFinder(const Model& model, const Shapes& shapes, const Symbol& symbol)
      : model_(model), shapes_(shapes), symbol_(symbol.identifier), leads_(leads(symbol)) {
    for (const NodeId id : model.allNodes()) {
      if (countsRows(model.node(id))) noteIfRowsAddressThemselves(model.node(id));
    }
  }

  bool mixes(const Node& node) const {
    const auto any = [this](const std::vector<ValueId>& ids) {
      return std::ranges::any_of(ids, [this](ValueId id) { return carriesWithin(id, 0); });
    };
    if (isAmong(node, moving) || model_.functionOf(node) || rowByRow_.contains(node.id)) return false;
    if (isAmong(node, " Cast CastLike ") && isFloating(shapes_.of(node.output(0)).element)) {
      return holdsSize(node.input(0));
    }
    if (node.is("Loop")) return holdsSize(node.input(0));
    if (isElementwise(node) || isAmong(node, perElement)) return false;
    if (!any(node.inputs)) return any(node.outputs) && !node.is("Tile");
    return worksAlongSymbol(node);
  }

 private:
  bool countsRows(const Node& node) const {
    const auto is = [&](size_t slot, const Expr& wanted) {
      if (!node.input(slot)) return false;
      const auto& elements = shapes_.of(node.input(slot)).elements;
      return elements && elements->size() == 1 && elements->front().expr == wanted;
    };
    return node.is("Range") && node.output(0) && is(0, 0) && is(1, Expr::symbol(symbol_)) && is(2, 1);
  }

  // PyTorch exports `x[:, :n] = y` as a ScatterND in which each row has its own number as its index.
  void noteIfRowsAddressThemselves(const Node& range) {
    std::vector<NodeId> found{range.id};
    // With each value, whether it still holds the numbers as they were. Sums of them are made only for their shape.
    std::vector<std::pair<ValueId, bool>> pending{{range.output(0), true}};
    std::set<std::pair<ValueId, bool>> seen;
    while (!pending.empty()) {
      const auto [value, intact] = pending.back();
      pending.pop_back();
      if (!value || !seen.emplace(value, intact).second) continue;
      if (model_.isGraphOutput(value)) return;
      for (const Use& use : model_.uses(value)) {
        const Node& reader = model_.node(use.node);
        if (intact && use.slot == 1 && isAmong(reader, " GatherND ScatterND ")) {
          found.push_back(reader.id);
        } else if (isAmong(reader, " Add Concat Expand Reshape Slice Unsqueeze ")) {
          pending.emplace_back(reader.output(0), intact && !reader.is("Add"));
        } else if (!reader.is("Shape")) {
          return;
        }
      }
    }
    rowByRow_.insert(found.begin(), found.end());
  }

  bool involves(const Expr& size) const {
    const std::vector<std::string> symbols = size.symbols();
    return !size.isKnown() || std::ranges::binary_search(symbols, symbol_);
  }

  bool holdsSize(ValueId id) const {
    if (!id || !shapes_.of(id).elements) return false;
    return std::ranges::any_of(*shapes_.of(id).elements,
                               [this](const Dim& element) { return element.expr.isKnown() && involves(element.expr); });
  }

  // Whether the symbol may size one of the axes from `first` to `last`, which count from the end when negative.
  bool carriesWithin(ValueId id, int64_t first, int64_t last = -1) const {
    if (!id) return false;
    const auto& shape = shapes_.of(id).shape;
    if (!shape) return true;
    const auto rank = std::ssize(*shape);
    for (int64_t axis = std::max<int64_t>(0, first < 0 ? first + rank : first);
         axis < rank && axis <= (last < 0 ? last + rank : last); ++axis) {
      if (involves((*shape)[axis].expr) && !isFoldedBatch(*shape, axis)) return true;
    }
    return false;
  }

  bool carriesAt(ValueId id, int64_t axis) const { return carriesWithin(id, axis, axis); }

  // [1, 10 * batch] is what a baked size makes of [batch, 10]: the model never meant to work along the batch there.
  bool isFoldedBatch(const std::vector<Dim>& shape, int64_t axis) const {
    const Expr& size = shape[axis].expr;
    return leads_ && axis > 0 && shape[0].expr.constant() == 1 && size.symbols().size() == 1 && !size.asSymbol() &&
           size.evaluate({{symbol_, 0}}) == 0;
  }

  bool keepsSizes(const Node& node) const {
    const auto sizes = [this](ValueId id) {
      std::vector<Expr> found;
      if (!id || !shapes_.of(id).shape) return std::vector<Expr>(1);
      for (const Dim& dim : *shapes_.of(id).shape) {
        if (involves(dim.expr)) found.push_back(dim.expr);
      }
      return found;
    };
    const std::vector<Expr> before = sizes(node.input(0));
    return !before.empty() && std::ranges::all_of(before, &Expr::isKnown) && before == sizes(node.output(0));
  }

  bool reverses(const Node& slice) const {
    if (!slice.input(4)) return false;
    const auto& steps = shapes_.of(slice.input(4)).elements;
    const auto& axes = shapes_.of(slice.input(3) ? slice.input(3) : slice.input(4)).elements;
    if (!steps || !axes || steps->size() != axes->size()) return true;
    for (size_t i = 0; i < steps->size(); ++i) {
      const auto axis = slice.input(3) ? (*axes)[i].expr.constant() : std::optional<int64_t>(i);
      if ((*steps)[i].expr.constant() != 1 && (!axis || carriesAt(slice.input(0), *axis))) return true;
    }
    return false;
  }

  bool worksAlongSymbol(const Node& node) const {
    const ValueId x = node.input(0);
    const auto axis = [&](int64_t otherwise) { return node.intAttribute("axis").value_or(otherwise); };
    if (isAmong(node, perSample)) return carriesWithin(x, 1) || node.intAttribute("training_mode").value_or(0) != 0;
    if (isAmong(node, resizing) || (node.domain.empty() && node.opType.starts_with("Reduce"))) return !keepsSizes(node);
    if (node.is("Slice")) return !keepsSizes(node) || reverses(node);
    if (isAmong(node, " MatMul MatMulInteger QLinearMatMul ")) return carriesAt(x, -1);
    if (node.is("Gemm")) return carriesAt(x, node.intAttribute("transA").value_or(0) != 0 ? 0 : 1);
    if (isAmong(node, " Hardmax LogSoftmax Softmax ")) {
      return model_.opsetOf(node) < 13 ? carriesWithin(x, axis(1)) : carriesAt(x, axis(-1));
    }
    if (isAmong(node, " LayerNormalization RMSNormalization ")) return carriesWithin(x, axis(-1));
    if (isAmong(node, " LpNormalization TopK ")) return carriesAt(x, axis(-1));
    if (isAmong(node, " Gather GatherElements ScatterElements ")) return carriesAt(x, axis(0));
    if (node.is("Split")) return node.outputs.size() > 1 && carriesAt(x, axis(0));
    if (node.is("Concat")) return node.inputs.size() > 1 && carriesAt(node.output(0), axis(1));
    if (node.is("Trilu")) return carriesWithin(x, -2);
    if (isAmong(node, " GRU LSTM RNN ")) return carriesAt(x, node.intAttribute("layout").value_or(0));
    if (node.is("CumSum") && node.input(1)) {
      const auto& along = shapes_.of(node.input(1)).elements;
      if (along && along->size() == 1 && along->front().expr.constant()) {
        return carriesAt(x, *along->front().expr.constant());
      }
    }
    return true;
  }

  const Model& model_;
  const Shapes& shapes_;
  std::string symbol_;
  bool leads_;
  std::set<NodeId> rowByRow_;
};

}  // namespace

NodeId nodeMixingAlong(const Model& model, const Shapes& shapes, const Symbol& symbol) {
  const MixingFinder finder(model, shapes, symbol);
  for (const NodeId id : model.allNodes()) {
    if (finder.mixes(model.node(id))) return id;
  }
  return {};
}

}  // namespace onnxscope

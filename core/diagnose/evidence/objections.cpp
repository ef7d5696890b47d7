// A traced file shows what the program does at one size. The program may have computed anything with that size, and the
// exporter may have folded the result into a weight or dropped it, as it does a division by 1. No search can rule that
// out, so freeing an axis is always a guess. What a search can do is name the places that the user should look at.

#include "core/diagnose/evidence/objections.h"

#include <algorithm>
#include <cctype>

#include "core/base/text.h"
#include "core/ops/boundary.h"
#include "core/ops/ops.h"
#include "core/passes/edit_targets.h"
#include "core/passes/mixing.h"

namespace onnxscope {
namespace {

// Each is a walk over the model.
constexpr size_t mostSymbolsWalked = 8;

class Objections {
 public:
  Objections(const Examination& exam, const BakedSizeRepair& repair, const Tracing& tracing)
      : exam_(exam), repair_(repair), tracing_(tracing), model_(*repair.model), shapes_(exam.infer(model_)) {}

  std::vector<std::string> all() {
    addSuspectNumbers();
    addRepeatedConstants();
    addStretchedConstants();
    addMixingNodes();
    if (repair_.isAmbiguous) lines_.emplace_back("a baked number could stand for more than one size");
    return std::move(lines_);
  }

  // A name that the repair makes up would mean nothing to the user.
  std::string nameOf(const std::string& identifier) const {
    const Symbol& symbol = *shapes_->findSymbol(identifier);
    return exam_.symbolic.findSymbol(identifier) ? symbolText(model_, symbol) : axisText(model_, symbol.axes.front());
  }

 private:
  void add(std::vector<std::string> lines) {
    std::ranges::move(shortened(std::move(lines), 4), std::back_inserter(lines_));
  }

  // "1/sqrt(x_axis_1)" becomes "1/sqrt(axis 1 of x)".
  std::string withAxisNames(std::string_view formula) const {
    const auto isLetter = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
    std::string text;
    while (!formula.empty()) {
      const auto length = std::max<ptrdiff_t>(1, std::ranges::find_if_not(formula, isLetter) - formula.begin());
      const std::string word(formula.substr(0, length));
      text += repair_.freed.contains(word) ? nameOf(word) : word;
      formula.remove_prefix(length);
    }
    return text;
  }

  void addSuspectNumbers() {
    std::vector<std::string> lines;
    std::set<std::pair<ValueId, NodeId>> seen;
    for (const auto& [node, holder, number, meaning] : repair_.suspectConstants) {
      if (!seen.emplace(holder, holder ? NodeId{} : node).second) continue;
      lines.push_back(fmt::format("{}{} in {} may have been computed from {}, and stays as it is",
                                  holder ? exam_.model.value(holder).name : "an attribute",
                                  number ? fmt::format(" = {:.6g}", *number) : "", nodeText(exam_.model, node),
                                  withAxisNames(meaning)));
    }
    add(std::move(lines));
  }

  // The freed symbol along which an operand broadcasts, although both had one entry there when they were traced.
  std::optional<std::string> symbolRepeatedAlong(ValueId operand, ValueId result) const {
    const auto& own = shapes_->of(operand).shape;
    const auto& whole = shapes_->of(result).shape;
    if (!own || !whole || own->size() > whole->size()) return {};
    for (size_t axis = 0; axis < own->size(); ++axis) {
      const Expr& size = (*whole)[axis + whole->size() - own->size()].expr;
      if ((*own)[axis].expr.constant() != 1 || size.evaluate(tracing_.sizes) != 1) continue;
      for (const std::string& symbol : size.symbols()) {
        if (repair_.freed.contains(symbol)) return symbol;
      }
    }
    return {};
  }

  // x + table[:1] looks like a bias, but gives every position the first row of the table.
  void addRepeatedConstants() {
    const std::vector<bool> varies = ops::varyingValues(model_);
    std::vector<std::string> lines;
    std::set<ValueId> seen;
    for (const NodeId id : model_.allNodes()) {
      const Node& node = model_.node(id);
      if (!ops::isElementwise(node) || !node.output(0)) continue;
      for (const ValueId operand : node.inputs) {
        if (!operand || varies[operand.index]) continue;
        const auto symbol = symbolRepeatedAlong(operand, node.output(0));
        if (!symbol || !seen.insert(operand).second) continue;
        lines.push_back(fmt::format("{} {} in {} has one entry along {}, which every position would get",
                                    model_.value(operand).name, shapeText(shapes_->of(operand)), nodeText(model_, id),
                                    nameOf(*symbol)));
      }
    }
    add(std::move(lines));
  }

  void addStretchedConstants() {
    std::vector<std::string> lines;
    std::set<ValueId> seen;
    for (const BakedSite& site : repair_.sites) {
      if (!site.isAxis || !seen.insert(site.holder).second) continue;
      lines.push_back(fmt::format("{} has values for a size of {} only, and its pattern is continued",
                                  exam_.model.value(site.holder).name, site.number));
    }
    add(std::move(lines));
  }

  void addMixingNodes() {
    size_t walks = 0;
    for (const std::string& identifier : repair_.freed) {
      if (++walks > mostSymbolsWalked) return;
      if (const NodeId node = nodeMixingAlong(model_, *shapes_, *shapes_->findSymbol(identifier))) {
        lines_.push_back(fmt::format("{} may work across {}", nodeText(model_, node), nameOf(identifier)));
        return;
      }
    }
  }

  const Examination& exam_;
  const BakedSizeRepair& repair_;
  const Tracing& tracing_;
  const Model& model_;  // The repaired one.
  ShapesPtr shapes_;
  std::vector<std::string> lines_;
};

// The size that the feeds give a freed axis, which has no symbol in the original if it was fixed there.
bool isFedAsTraced(const Examination& exam, const std::string& identifier, const Tracing& tracing) {
  const auto fed = exam.feedShapes.sizes.find(identifier);
  return fed != exam.feedShapes.sizes.end() && fed->second == tracing.sizes.at(identifier);
}

}  // namespace

Fix freeingGuess(const Examination& exam, std::string title, const BakedSizeRepair& repair, const Tracing& tracing) {
  Objections objections(exam, repair, tracing);
  std::vector<std::string> traced;
  std::vector<std::string> untested;
  for (const std::string& identifier : repair.freed) {
    traced.push_back(fmt::format("{} was {}", objections.nameOf(identifier), tracing.sizes.at(identifier)));
    if (isFedAsTraced(exam, identifier, tracing)) untested.push_back(objections.nameOf(identifier));
  }
  return {.edit = preparedEdit(std::move(title), exam.snapshot, repair.model),
          .assumption = fmt::format("the program does at every size what it did when {}, and computed no other "
                                    "constant from that",
                                    listed(traced, "and", 3)),
          .objections = objections.all(),
          .untestedAxes = std::move(untested)};
}

}  // namespace onnxscope

#include "core/passes/axes.h"

#include <algorithm>
#include <charconv>
#include <set>

#include "core/base/text.h"
#include "core/base/trimmed.h"
#include "core/feeds/input_type.h"
#include "core/model/editor.h"
#include "core/model/traversal.h"
#include "core/passes/impact.h"
#include "core/passes/stored_shapes.h"
#include "core/shapes/infer.h"
#include "core/shapes/size_search.h"

namespace onnxscope {
namespace {

std::string dimText(const DeclaredDim& dim) {
  if (dim.size) return std::to_string(*dim.size);
  return dim.name.empty() ? "?" : dim.name;
}

Result<> applyChange(ModelEditor& editor, const AxisChange& change) {
  if (!isFed(editor.base(), change.input)) return fail("Only the axes of an input can be changed");
  Value& input = editor.value(change.input);
  DeclaredType& type = tensorPart(input.declared);
  if (!type.shape) return fail("The input {} has no declared rank, so it has no axis {}", input.name, change.axis);
  const auto rank = std::ssize(*type.shape);
  if (change.axis < -rank || change.axis >= rank) {
    return fail("The input {} has no axis {}: it is {}", input.name, change.axis, declaredTypeText(input.declared));
  }
  DeclaredDim& dim = (*type.shape)[change.axis < 0 ? change.axis + rank : change.axis];
  dim.size = change.to.size;
  dim.name = change.to.name;
  if (input.weight && !fits(input.weight->dims(), patternOf(type))) {
    return fail("The input {} has a default value of {}, which would no longer fit it", input.name,
                dimsText(input.weight->dims()));
  }
  return {};
}

// The symbols of the original whose every axis now has one and the same size.
Sizes pinnedSymbols(const Shapes& original, const Model& edited) {
  Sizes sizes;
  for (const Symbol& symbol : original.symbols()) {
    std::set<std::optional<int64_t>> declared;
    for (const Place axis : symbol.axes)
      declared.insert(tensorPart(edited.value(axis.value).declared).shape->at(axis.index).size);
    if (declared.size() == 1 && *declared.begin() >= 0) sizes[symbol.identifier] = **declared.begin();
  }
  return sizes;
}

std::string requirementText(const Model& model, const Requirement& requirement) {
  return fmt::format("{} ({}) requires that {}", model.displayName(requirement.node),
                     model.node(requirement.node).opType, requirement.condition.sentence());
}

// Fails if the edited axes leave a model that cannot run, for a reason that the original did not have.
Result<> checkStillRuns(const Model& original, const Model& edited) {
  const auto after = inferShapes(edited);
  if (!after) return fail(after.error());
  const bool hasWorkingSizes = chooseSizes(**after).has_value();
  if (hasWorkingSizes && (*after)->conflicts().empty()) return {};
  const auto before = inferShapes(original);
  if (!before) return fail(before.error());

  std::set<NodeId> failedBefore;
  for (const Conflict& conflict : (*before)->conflicts()) failedBefore.insert(conflict.node);
  const auto conflicts = (*after)->conflicts();
  const auto conflict = std::ranges::find_if(
      conflicts, [&](const Conflict& found) { return found.certain && !failedBefore.contains(found.node); });
  if (conflict == conflicts.end() && (hasWorkingSizes || !chooseSizes(**before))) return {};

  const char* refusal = "The model would not run at these sizes";
  const Sizes pinned = pinnedSymbols(**before, edited);
  for (const Requirement& requirement : (*before)->requirements()) {
    if (requirement.condition.evaluate(pinned) == Truth::No)
      return fail("{}: {}", refusal, requirementText(original, requirement));
  }
  if (conflict != conflicts.end())
    return fail("{}: at {}, {}", refusal, edited.displayName(conflict->node), conflict->message);
  std::vector<std::string> left;
  for (const Requirement& requirement : (*after)->requirements()) left.push_back(requirement.condition.sentence());
  return fail("{}: no sizes were found for which {}", refusal, listed(left, "and", 3));
}

Result<ModelPtr> applyChanges(const ModelPtr& model, const std::vector<AxisChange>& changes) {
  ModelEditor editor(model);
  for (const AxisChange& change : changes) {
    if (auto applied = applyChange(editor, change); !applied) return fail(applied.error());
  }
  const auto edited = withRefreshedShapes(editor.finish(), model);
  const bool pins = std::ranges::any_of(changes, [](const AxisChange& change) { return change.to.size.has_value(); });
  return edited && pins ? checkStillRuns(*model, **edited).map([&] { return *edited; }) : edited;
}

Result<std::vector<AxisChange>> changesOfSymbol(const Model& model, const std::string& wanted, const DeclaredDim& to) {
  const auto shapes = inferShapes(model);
  if (!shapes) return fail(shapes.error());
  std::vector<AxisChange> changes;
  std::vector<std::string> known;
  for (const Symbol& symbol : (*shapes)->symbols()) {
    if (symbol.axes.empty()) continue;
    known.push_back(symbol.isPlaceholder ? symbol.identifier : symbol.name);
    if (symbol.name != wanted && symbol.identifier != wanted) continue;
    for (const Place& axis : symbol.axes) changes.push_back({axis.value, axis.index, to});
  }
  if (!changes.empty()) return changes;
  if (known.empty()) return fail("No input axis is named \"{}\": every axis has a fixed size", wanted);
  return fail("No input axis is named \"{}\": the model has {}", wanted, listed(known));
}

}  // namespace

Result<DeclaredDim> parseAxis(std::string_view text) {
  text = trimmed(text);
  if (text.empty()) return fail("An axis needs a name or a size");
  // ONNX Runtime would take every "?" for one and the same size.
  if (text == "?") return DeclaredDim{};
  int64_t size = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), size);
  if (end != text.data() + text.size()) return DeclaredDim{.name = std::string(text)};
  if (text.starts_with('-')) return fail("A size cannot be {}: to free the axis, give it a name such as batch", text);
  if (error != std::errc()) return fail("The size {} is too large", text);
  return DeclaredDim{.size = size};
}

Edit changeAxes(std::vector<AxisChange> changes) {
  std::string title = "Change " + counted(std::ssize(changes), "axis", "axes");
  if (changes.size() == 1) {
    const AxisChange& only = changes.front();
    title = fmt::format("{} axis {} to {}", only.to.size ? "Pin" : "Rename", only.axis, dimText(only.to));
  }
  return {title, [changes = std::move(changes)](const ModelPtr& model) { return applyChanges(model, changes); }};
}

Edit changeSymbol(std::string symbol, DeclaredDim to) {
  return {fmt::format("{} {} to {}", to.size ? "Pin" : "Rename", symbol, dimText(to)),
          [symbol, to](const ModelPtr& model) -> Result<ModelPtr> {
            const auto changes = changesOfSymbol(*model, symbol, to);
            return changes ? applyChanges(model, *changes) : fail(changes.error());
          }};
}

}  // namespace onnxscope

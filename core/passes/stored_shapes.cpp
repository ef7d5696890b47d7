// Runtimes trust stored shapes: ONNX Runtime folds Shape nodes on their numbers, and shares buffers between axes of
// one name. So a stored axis stays only if inference confirms it, or if nothing that it depends on has changed.
#include "core/passes/stored_shapes.h"

#include <algorithm>
#include <set>

#include "core/feeds/input_type.h"
#include "core/model/editor.h"
#include "core/model/queries.h"
#include "core/passes/axis_role.h"
#include "core/passes/impact.h"
#include "core/shapes/infer.h"
#include "core/shapes/stored.h"

namespace onnxscope {
namespace {

using Names = std::set<std::string, std::less<>>;

Result<InferredModel> inferred(const ModelPtr& model) {
  if (!model) return InferredModel{};
  return inferShapes(*model).map([&](ShapesPtr shapes) { return InferredModel{model, std::move(shapes)}; });
}

bool isBlank(const DeclaredDim& dim) { return !dim.size && dim.name.empty(); }

void assign(DeclaredDim& dim, const DeclaredDim& to) {
  dim.size = to.size;
  dim.name = to.name;
}

void blank(DeclaredType& tensor) {
  if (!tensor.shape) return;
  for (DeclaredDim& dim : *tensor.shape) assign(dim, {});
}

std::span<const DeclaredDim> axesOf(const Value& value) {
  const auto& shape = tensorPart(value.declared).shape;
  return shape ? std::span<const DeclaredDim>(*shape) : std::span<const DeclaredDim>();
}

Names inputAxisNames(const Model& model) {
  Names names;
  for (const ValueId id : model.mainGraph().inputs) {
    for (const DeclaredDim& dim : axesOf(model.value(id))) names.insert(dim.name);
  }
  return names;
}

// The values whose stored type describes what the graph computes, rather than deciding it.
std::vector<ValueId> claimingValues(const Model& model) {
  std::vector<bool> decides(model.valueSlots());
  for (const ValueId id : model.mainGraph().inputs) decides[id.index] = true;
  for (const GraphId id : model.allGraphs()) {
    const Graph& body = model.graph(id);
    if (!body.owner || !model.node(body.owner).is("Loop")) continue;
    // A runtime gives the counter and the condition whichever rank the body declares.
    for (size_t i = 0; i < std::min<size_t>(2, body.inputs.size()); ++i) decides[body.inputs[i].index] = true;
  }
  std::vector<ValueId> values;
  for (const ValueId id : model.allValues()) {
    if (!decides[id.index] && model.value(id).declared.kind != ValueKind::Unknown) values.push_back(id);
  }
  return values;
}

// An input whose initializer was replaced by one of another type or shape is declared as that.
ModelPtr withInputsFittingInitializers(const ModelPtr& model, const ModelPtr& before) {
  std::optional<ModelEditor> editor;
  for (const ValueId id : model->mainGraph().inputs) {
    const Value& input = model->value(id);
    if (!input.weight || !before || !before->contains(id) || before->value(id).weight == input.weight) continue;
    if (!editor) editor.emplace(model);
    DeclaredType& type = editor->value(id).declared;
    type.element = input.weight->type();
    if (fits(input.weight->dims(), patternOf(type))) continue;
    type.shape.emplace();
    for (const int64_t size : input.weight->dims()) type.shape->push_back({.size = size});
  }
  return editor ? editor->finish() : model;
}

class Refresh {
 public:
  Refresh(ModelPtr edited, InferredModel before)
      : edited_(std::move(edited)), before_(std::move(before)), claiming_(claimingValues(*edited_)) {}

  Result<ModelPtr> run() {
    const InputChange inputs = before_.model ? compareInputs(before_, *edited_) : InputChange{};
    const auto after = inferred(before_.model ? withRenamedAxes(inputs) : edited_);
    if (!after) return fail(after.error());
    after_ = *after;

    std::vector<ValueId> resized = inputs.loosened;
    std::ranges::copy_if(claiming_, std::back_inserter(resized), [&](ValueId id) { return isContradicted(id); });
    doubts_ = spreadDoubt(before_, after_, resized);
    if (auto done = inferWithoutDoubtedClaims(); !done) return fail(done.error());
    findBrokenLabels();

    ModelEditor editor(after_.model);
    bool changed = false;
    for (const ValueId id : claiming_) {
      DeclaredType type = refreshed(id);
      if (type == after_.model->value(id).declared) continue;
      editor.value(id).declared = std::move(type);
      changed = true;
    }
    return changed ? editor.finish() : after_.model;
  }

 private:
  bool existedBefore(ValueId id) const { return before_.model && before_.model->contains(id); }

  // The edit wrote this type itself, so it is not left over from before.
  bool isFresh(ValueId id) const {
    return before_.model && (!existedBefore(id) || before_.model->value(id).declared != edited_->value(id).declared);
  }

  Doubt doubtOf(ValueId id) const { return isFresh(id) ? Doubt::None : doubts_[id.index]; }

  const ValueShape& shapeOf(ValueId id) const {
    static const ValueShape unknown;
    return isInFunction(*edited_, edited_->value(id).graph) ? unknown : after_.shapes->of(id);
  }

  static Expr axisOf(const ValueShape& shape, size_t rank, size_t axis) {
    return shape.shape && shape.shape->size() == rank ? (*shape.shape)[axis].expr : Expr();
  }

  // Stored axes follow a renamed or pinned symbol, and lose a name whose meaning has changed in another way.
  ModelPtr withRenamedAxes(const InputChange& inputs) const {
    const Names oldNames = inputAxisNames(*before_.model);
    const Names newNames = inputAxisNames(*edited_);
    const auto wasRenamed = [&](const std::string& identifier) {
      const Symbol* symbol = before_.shapes->findSymbol(identifier);
      if (!symbol || symbol->axes.empty()) return false;
      const auto rename = inputs.renames.find(symbol->name);
      return rename == inputs.renames.end() ? !newNames.contains(symbol->name) : rename->second.name != symbol->name;
    };
    const auto follow = [&](DeclaredDim& dim) {
      if (dim.name.empty()) return;
      if (const auto rename = inputs.renames.find(dim.name); rename != inputs.renames.end()) {
        assign(dim, rename->second);
      } else if (oldNames.contains(dim.name) != newNames.contains(dim.name) ||
                 std::ranges::any_of(claimOf(dim, *before_.shapes).symbols(), wasRenamed)) {
        assign(dim, {});
      }
    };
    ModelEditor editor(edited_);
    for (const ValueId id : claiming_) {
      DeclaredType type = edited_->value(id).declared;
      if (auto& shape = tensorPart(type).shape; shape && !isFresh(id)) std::ranges::for_each(*shape, follow);
      if (type != edited_->value(id).declared) editor.value(id).declared = std::move(type);
    }
    return editor.finish();
  }

  bool isContradicted(ValueId id) const {
    const auto stored = axesOf(after_.model->value(id));
    for (size_t axis = 0; axis < stored.size(); ++axis) {
      const Expr actual = axisOf(shapeOf(id), stored.size(), axis);
      const Expr claim = claimOf(stored[axis], *after_.shapes);
      if (actual.isKnown() && claim.isKnown() && claim != actual) return true;
    }
    return false;
  }

  // After an operator that it does not know, inference repeats the stored shape, which would confirm itself.
  Result<> inferWithoutDoubtedClaims() {
    ModelEditor editor(after_.model);
    bool needed = false;
    for (const ValueId id : claiming_) {
      if (doubtOf(id) == Doubt::None || !after_.shapes->of(id).declared) continue;
      DeclaredType& type = editor.value(id).declared;
      if (doubtOf(id) == Doubt::Everything) {
        type = {};
      } else {
        blank(tensorPart(type));
      }
      needed = true;
    }
    if (!needed) return {};
    return inferShapes(*editor.finish()).map([&](ShapesPtr shapes) { after_.shapes = std::move(shapes); });
  }

  // A label such as "unk__7" says only that the axes which carry it are equal.
  void findBrokenLabels() {
    struct Label {
      Expr size;
      int axes = 0;
      bool differs = false;
      bool unconfirmed = false;
      bool doubted = false;
    };
    std::map<std::string_view, Label> labels;
    for (const ValueId id : claiming_) {
      const auto stored = axesOf(after_.model->value(id));
      for (size_t axis = 0; axis < stored.size(); ++axis) {
        if (stored[axis].name.empty()) continue;
        const Expr actual = axisOf(shapeOf(id), stored.size(), axis);
        Label& label = labels[stored[axis].name];
        if (!label.size.isKnown()) label.size = actual;
        ++label.axes;
        label.differs |= actual.isKnown() && actual != label.size;
        label.unconfirmed |= !actual.isKnown();
        label.doubted |= doubtOf(id) != Doubt::None;
      }
    }
    for (const auto& [name, label] : labels) {
      if (label.differs || (label.axes > 1 && label.unconfirmed && label.doubted)) brokenLabels_.emplace(name);
    }
  }

  bool isModelOutput(ValueId id) const {
    return edited_->value(id).graph == edited_->mainGraph().id && edited_->isGraphOutput(id);
  }

  bool keepsAxis(ValueId id, std::span<const DeclaredDim> stored, size_t axis) const {
    const Expr actual = axisOf(shapeOf(id), stored.size(), axis);
    const Expr former = existedBefore(id) ? axisOf(before_.shapes->of(id), stored.size(), axis) : actual;
    const bool moved = actual.isKnown() && actual != former;
    if (isBlank(stored[axis])) return !moved && isBlank(axesOf(edited_->value(id))[axis]);
    const Expr claim = claimOf(stored[axis], *after_.shapes);
    if (!claim.isKnown()) return !brokenLabels_.contains(stored[axis].name) && !(moved && actual.constant());
    if (!actual.isKnown()) return doubtOf(id) == Doubt::None;
    // An output whose symbol was already untrue shows a fault of the graph, which an unrelated edit must not hide.
    const bool wasUntrueBefore = existedBefore(id) && isModelOutput(id) && !claim.constant() && !moved;
    return claim == actual || wasUntrueBefore;
  }

  DeclaredType refreshed(ValueId id) const {
    const Value& value = after_.model->value(id);
    const ValueShape& actual = shapeOf(id);
    DeclaredType result = value.declared;
    if (actual.kind == ValueKind::Map || result.kind == ValueKind::Map) return result;
    DeclaredType& tensor = tensorPart(result);
    const DeclaredType wanted = toDeclared(actual, *after_.shapes);
    const auto& wantedShape = tensorPart(wanted).shape;

    if (actual.element != ElementType::Undefined) {
      if (actual.kind != result.kind && doubtOf(id) == Doubt::Everything) return wanted;
      tensor.element = actual.element;
    } else if (doubtOf(id) == Doubt::Everything && !edited_->isGraphOutput(id) && !edited_->isGraphInput(id)) {
      return {};
    }

    if (wantedShape && (tensor.shape ? tensor.shape->size() != wantedShape->size() : isModelOutput(id))) {
      tensor.shape = wantedShape;
    } else if (!wantedShape && doubtOf(id) != Doubt::None && !isModelOutput(id)) {
      tensor.shape.reset();  // The checker wants a rank on the model's outputs only.
    } else {
      const auto stored = axesOf(value);
      for (size_t axis = 0; axis < stored.size(); ++axis) {
        if (keepsAxis(id, stored, axis)) continue;
        assign((*tensor.shape)[axis], wantedShape ? (*wantedShape)[axis] : DeclaredDim{});
      }
    }
    return result;
  }

  ModelPtr edited_;
  InferredModel before_;
  InferredModel after_;
  std::vector<ValueId> claiming_;
  std::vector<Doubt> doubts_;
  Names brokenLabels_;
};

// Names that the file already has were just found to be true, and mean more to its users than ours.
void fillIn(DeclaredType& stored, const DeclaredType& wanted) {
  if (stored.kind == ValueKind::Unknown) stored = wanted;
  auto& shape = tensorPart(stored).shape;
  const auto& wantedShape = tensorPart(wanted).shape;
  if (!shape) shape = wantedShape;
  if (!wantedShape || shape->size() != wantedShape->size()) return;
  for (size_t axis = 0; axis < shape->size(); ++axis) {
    if (isBlank((*shape)[axis]) || (*wantedShape)[axis].size) assign((*shape)[axis], (*wantedShape)[axis]);
  }
}

Result<ModelPtr> withAllShapes(const ModelPtr& original) {
  const auto refreshed = withRefreshedShapes(original, original).and_then(inferred);
  if (!refreshed) return fail(refreshed.error());
  const auto& [model, shapes] = *refreshed;
  ModelEditor editor(model);
  for (const ValueId id : model->allValues()) {
    const ValueShape& shape = shapes->of(id);
    if (!model->producer(id) || isInFunction(*model, model->value(id).graph)) continue;
    if (shape.element == ElementType::Undefined || shape.kind == ValueKind::Map) continue;
    fillIn(editor.value(id).declared, toDeclared(shape, *shapes));
  }
  return editor.finish();
}

ModelPtr withOutputSymbolsOf(const Model& original, const ModelPtr& refreshed, const std::set<Place>& relabelled) {
  const Names symbols = inputAxisNames(original);
  ModelEditor editor(refreshed);
  for (const ValueId id : original.mainGraph().outputs) {
    const auto declared = axesOf(original.value(id));
    if (declared.size() != axesOf(refreshed->value(id)).size()) continue;
    for (int axis = 0; axis < std::ssize(declared); ++axis) {
      const std::string& name = declared[axis].name;
      if (!isWord(name) || !symbols.contains(name) || relabelled.contains({id, axis})) continue;
      (*tensorPart(editor.value(id).declared).shape)[axis] = declared[axis];
    }
  }
  return editor.finish();
}

}  // namespace

Result<ModelPtr> withRefreshedShapes(const ModelPtr& model, const ModelPtr& before) {
  return inferred(before).and_then([&](InferredModel former) {
    return Refresh(withInputsFittingInitializers(model, before), std::move(former)).run();
  });
}

Edit refreshStoredShapes() {
  return {"Refresh the stored shapes", [](const ModelPtr& model) { return withRefreshedShapes(model); }};
}

Edit correctStoredShapes(std::set<Place> relabelled) {
  return {"Refresh the stored shapes", [relabelled = std::move(relabelled)](const ModelPtr& model) {
            return withRefreshedShapes(model).map(
                [&](const ModelPtr& refreshed) { return withOutputSymbolsOf(*model, refreshed, relabelled); });
          }};
}

Edit storeInferredShapes() { return {"Store the inferred shapes", withAllShapes}; }

}  // namespace onnxscope

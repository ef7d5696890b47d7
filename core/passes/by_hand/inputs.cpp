#include "core/passes/by_hand/inputs.h"

#include <algorithm>
#include <filesystem>

#include "core/feeds/feed_files.h"
#include "core/feeds/input_type.h"
#include "core/model/queries.h"
#include "core/model/schema.h"
#include "core/passes/by_hand/literals.h"
#include "core/passes/edit_targets.h"
#include "core/passes/finish_edit.h"
#include "core/rewrite/node_builder.h"
#include "core/tensor/exact.h"

namespace onnxscope {
namespace {

// Before IR version 4, weights had to be listed as inputs.
bool listsWeightsAsInputs(const Model& model) { return model.header().irVersion < 4; }

Result<> checkIsInput(const Model& model, const Value& value) {
  if (std::ranges::count(editableInputs(model), value.id) > 0) return {};
  return fail("{} is not an input of the model", value.name);
}

Result<> checkIsTensorInput(const Model& model, const Value& value) {
  if (auto checked = checkIsInput(model, value); !checked) return checked;
  if (value.declared.kind == ValueKind::Tensor) return {};
  return fail("The input {} is {}, and no tensor", value.name, declaredTypeText(value.declared));
}

Result<ModelPtr> retyped(const ModelPtr& model, const Value& input, ElementType to) {
  if (auto checked = checkIsTensorInput(*model, input); !checked) return fail(checked.error());
  const ElementType from = input.declared.element;
  if (from == to) return fail("{} is {} already", input.name, typeName(to));
  if (model->isGraphOutput(input.id)) return fail("{} is an output too, whose type would change with it", input.name);
  const OperatorSchema* cast = findSchema("", "Cast", model->opset());
  for (const ElementType type : {from, to}) {
    if (!cast || !takesType(cast->input(0), type))
      return fail("Cast does not take {} in opset {}", typeName(type), model->opset());
  }
  Rewriter rewriter(model);
  Value& edited = rewriter.editor().value(input.id);
  edited.declared.element = to;
  if (input.weight) {
    const auto values = input.weight->read().and_then([&](const Tensor& old) { return castExactly(old, to); });
    if (!values)
      return fail("The default value of {} cannot be {}: {}", input.name, typeName(to), values.error().message);
    edited.weight = Weight::of(*values);
  }
  if (!model->uses(input.id).empty()) {
    const ValueId converted = NodeBuilder(rewriter, input.graph, input.name).cast(input.id, from);
    for (const Use& reader : model->uses(input.id)) rewriter.setInput(reader, converted);
  }
  return finishEdit(rewriter);
}

Result<Tensor> valuesForInput(const Model& model, ValueId input, const std::string& textOrPath) {
  const DeclaredType& type = model.value(input).declared;
  std::error_code missing;
  if (std::filesystem::exists(textOrPath, missing))
    return readFeed(model, input, textOrPath).map([](const Datum& datum) { return datum.tensor; });
  const Result<Tensor> typed = parseTensorText(textOrPath, type.element);
  if (!typed) return fail("There is no file {}, and those are no values either. {}", textOrPath, typed.error().message);
  // One value will do for an input that has one element, whatever its rank.
  const std::optional<Pattern> pattern = patternOf(type);
  return typed->count() == 1 && pattern && elementCount(*pattern) == 1 ? typed->reshaped(*pattern) : typed;
}

Result<ModelPtr> frozen(const ModelPtr& model, const Value& input, const std::optional<Tensor>& values) {
  if (auto checked = checkIsTensorInput(*model, input); !checked) return fail(checked.error());
  if (!values && !input.weight) return fail("{} has no default value, so it needs values to be frozen to", input.name);
  Rewriter rewriter(model);
  ModelEditor& editor = rewriter.editor();
  if (values) {
    if (!fits(values->dims(), patternOf(input.declared)))
      return fail("{} is {}, and the values are {}", input.name, declaredTypeText(input.declared),
                  dimsText(values->dims()));
    const Result<Tensor> cast = castExactly(*values, input.declared.element);
    if (!cast) return fail("The values do not fit {}: {}", input.name, cast.error().message);
    editor.value(input.id).weight = Weight::of(*cast);
    if (!input.weight) editor.mainGraph().initializers.push_back(input.id);
  }
  Value& weight = editor.value(input.id);
  weight.declared.shape.emplace();
  for (const int64_t size : weight.weight->dims()) weight.declared.shape->push_back({.size = size});
  if (!listsWeightsAsInputs(*model)) std::erase(editor.mainGraph().inputs, input.id);
  return finishEdit(rewriter);
}

Result<ModelPtr> withoutInput(const ModelPtr& model, const Value& input) {
  if (auto checked = checkIsInput(*model, input); !checked) return fail(checked.error());
  if (model->isGraphOutput(input.id)) return fail("{} is an output too: remove that first", input.name);
  Rewriter rewriter(model);
  for (const Use& reader : model->uses(input.id)) {
    const OperatorSchema* schema = findSchema(*model, model->node(reader.node));
    const FormalParameter* formal = schema ? schema->input(reader.slot) : nullptr;
    if (!formal || formal->presence != FormalParameter::Presence::Optional) {
      return fail("{} needs {}. To stop feeding it, freeze it to a value", model->displayName(reader.node), input.name);
    }
    rewriter.setInput(reader, {});
  }
  std::erase(rewriter.editor().mainGraph().inputs, input.id);
  rewriter.editor().value(input.id).weight = nullptr;
  return finishEdit(rewriter);
}

}  // namespace

std::span<const ValueId> editableInputs(const Model& model) {
  return listsWeightsAsInputs(model) ? model.feedInputs() : model.mainGraph().inputs;
}

Edit retypeInput(ValueId input, ElementType to) {
  return editOfValue(fmt::format("Make an input {}", typeName(to)), input,
                     [to](const ModelPtr& model, const Value& value) { return retyped(model, value, to); });
}

Edit freezeInput(ValueId input, std::optional<Tensor> values) {
  return editOfValue("Freeze an input", input, [values = std::move(values)](const ModelPtr& model, const Value& value) {
    return frozen(model, value, values);
  });
}

Edit freezeInputTo(ValueId input, std::string textOrPath) {
  return editOfValue("Freeze an input", input,
                     [text = std::move(textOrPath)](const ModelPtr& model, const Value& value) {
                       return checkIsTensorInput(*model, value)
                           .and_then([&] { return valuesForInput(*model, value.id, text); })
                           .and_then([&](const Tensor& values) { return frozen(model, value, values); });
                     });
}

Edit removeInput(ValueId input) { return editOfValue("Remove an input", input, withoutInput); }

}  // namespace onnxscope

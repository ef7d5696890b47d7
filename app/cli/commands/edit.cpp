#include <charconv>

#include "app/cli/commands/commands.h"
#include "app/cli/inputs.h"
#include "app/cli/reports/changes.h"
#include "app/cli/reports/json.h"
#include "app/cli/terminal.h"
#include "app/services/modules.h"
#include "app/services/reports/edit_json.h"
#include "core/base/text.h"
#include "core/diagnose/analysis.h"
#include "core/feeds/input_type.h"
#include "core/model/editor.h"
#include "core/model/model.h"
#include "core/model/save.h"
#include "core/ops/boundary.h"
#include "core/passes/axes.h"
#include "core/passes/by_hand/inputs.h"
#include "core/passes/by_hand/outputs.h"
#include "core/passes/by_hand/split.h"
#include "core/passes/change_opset.h"
#include "core/passes/stored_shapes.h"

namespace onnxscope {
namespace {

// Names may hold ':' and '=' ("input:0"), so the model's inputs decide where the name ends; the longest fit wins.
AxisChange parseAxisOption(const Model& model, std::string_view text) {
  AxisChange change;
  std::string_view target;
  std::vector<std::string> names;
  for (const ValueId id : model.mainGraph().inputs) {
    if (model.constant(id)) continue;
    const std::string& name = names.emplace_back(model.value(id).name);
    if (!text.starts_with(name + ":") || (change.input && model.value(change.input).name.size() > name.size()))
      continue;
    int axis = 0;
    const auto [end, error] = std::from_chars(text.data() + name.size() + 1, text.data() + text.size(), axis);
    const std::string_view rest = text.substr(end - text.data());
    if (error != std::errc() || !rest.starts_with('=')) continue;
    change = {id, axis};
    target = rest.substr(1);
  }
  if (!change.input) {
    refuse("--axis {}: expected INPUT:AXIS=NAME_OR_SIZE, where AXIS is a number and INPUT is {}", text,
           names.empty() ? "an input, but the model has none" : listed(names, "or", 12));
  }
  const auto to = parseAxis(target);
  if (!to) refuse("--axis {}: {}", text, to.error().message);
  change.to = *to;
  return change;
}

struct InputOption {
  ValueId input;
  std::optional<std::string> value;
};

// INPUT or INPUT=VALUE, where both may hold '='. The longest name that fits wins.
InputOption parseInputOption(const Model& model, std::string_view option, const std::string& text) {
  for (size_t end = text.size(); end != 0 && end != text.npos; end = text.rfind('=', end - 1)) {
    if (const ValueId input = findInput(model, text.substr(0, end)))
      return {input, end < text.size() ? std::optional(text.substr(end + 1)) : std::nullopt};
  }
  refuse("{} {}: there is no such input; the model takes {}", option, text, inputNames(model));
}

Edit parseRetypeOption(const Model& model, const std::string& text) {
  const auto [input, name] = parseInputOption(model, "--retype", text);
  if (!name) refuse("--retype {}: expected INPUT=TYPE", text);
  const std::optional<ElementType> type = elementTypeFromName(*name);
  if (!type) refuse("--retype {}: there is no element type named {}", text, *name);
  return retypeInput(input, *type);
}

Edit parseFreezeOption(const Model& model, const std::string& text) {
  const auto [input, values] = parseInputOption(model, "--freeze", text);
  return values ? freezeInputTo(input, *values) : freezeInput(input);
}

Edit parseRemoveOption(const Model& model, const std::string& text) {
  const auto [input, value] = parseInputOption(model, "--remove-input", text);
  if (value) refuse("--remove-input {}: expected only the name of an input", text);
  return removeInput(input);
}

// Refreshes the stored shapes and types that `check` reports as untrue, and leaves all others as they are.
Result<ModelPtr> withReportedShapesCorrected(const ModelPtr& model) {
  const AnalysisPtr analysis = orThrow(analyse(model, {}, {}, {}, terminal::progress()));
  ModelEditor editor(model);
  for (const Diagnostic& found : analysis->diagnostics) {
    if (found.misdeclared.empty()) continue;
    const ModelPtr repaired = orThrow(found.fixes.front().edit.apply(model));
    for (const ValueId id : found.misdeclared) {
      if (repaired->value(id).declared != model->value(id).declared)
        editor.value(id).declared = repaired->value(id).declared;
    }
  }
  return editor.finish();
}

Result<ModelPtr> extractedModule(std::string_view name, const ModelPtr& model, const Progress& progress) {
  const auto structure = orThrow(layout::findStructure(model, orThrow(inferShapes(*model, {}, progress)), progress));
  const ops::Boundary boundary =
      ops::boundaryOf(*model, nodesOfModule(*structure, orThrow(moduleNamed(*structure, name))));
  return extractPart(boundary.inputs, boundary.outputs).apply(model, progress);
}

std::vector<NodeId> nodesNamed(const Model& model, const std::vector<std::string>& names) {
  std::vector<NodeId> nodes;
  for (const std::string& name : names) {
    nodes.push_back(model.findNode(name));
    if (!nodes.back()) refuse("the model has no node named {}", name);
  }
  return nodes;
}

std::vector<Edit> requestedEdits(const Options& options, const Model& model) {
  std::vector<AxisChange> axes;
  for (const std::string& text : options.axes) axes.push_back(parseAxisOption(model, text));
  std::vector<Edit> edits;
  if (!axes.empty()) edits.push_back(changeAxes(axes));
  for (const std::string& text : options.dims) edits.push_back(parseDimOption(text));
  for (const std::string& text : options.retypedInputs) edits.push_back(parseRetypeOption(model, text));
  for (const std::string& text : options.frozenInputs) edits.push_back(parseFreezeOption(model, text));
  for (const std::string& text : options.removedInputs) edits.push_back(parseRemoveOption(model, text));
  if (!options.module.empty()) {
    edits.emplace_back("Extract a module", [name = options.module](const ModelPtr& edited, const Progress& progress) {
      return extractedModule(name, edited, progress);
    });
  }
  if (!options.keptBefore.empty()) edits.push_back(keepBefore(nodesNamed(model, options.keptBefore)));
  if (!options.keptFrom.empty()) edits.push_back(keepFrom(nodesNamed(model, options.keptFrom)));
  if (options.opset) edits.push_back(changeOpset(*options.opset));
  if (edits.empty()) edits.push_back({"Refresh the stored shapes", withReportedShapesCorrected});
  if (options.storeShapes) edits.push_back(storeInferredShapes());
  return edits;
}

}  // namespace

Verdict editCommand(const Options& options) {
  const ModelPtr original = openModel(options.model, options);
  ModelPtr edited = original;
  for (const Edit& edit : requestedEdits(options, *original))
    edited = orThrow(edit.apply(edited, terminal::progress()));

  // Before saving, which may replace the file that the original's weights are read from.
  const std::vector<Change> changes = describeChanges(*original, *edited);
  orThrow(saveModel(*edited, options.output, terminal::progress()));
  const auto toJson = [&] { return Json{{"output", options.output}, {"changes", changesJson(changes)}}; };
  reportResult(options, toJson, [&] {
    printChanges(changes);
    terminal::print(terminal::styled(fmt::format(
        "Wrote {} with {}", options.output, changes.empty() ? "no change" : counted(std::ssize(changes), "change"))));
  });
  return Verdict::Clean;
}

}  // namespace onnxscope

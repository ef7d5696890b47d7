#include <charconv>

#include "app/cli/changes_report.h"
#include "app/cli/commands.h"
#include "app/cli/inputs.h"
#include "app/cli/terminal.h"
#include "core/base/text.h"
#include "core/edit/axes.h"
#include "core/edit/stored_shapes.h"
#include "core/model/model.h"
#include "core/model/save.h"

namespace onnxscope {
namespace {

// Names may hold ':' and '=' ("input:0"), so the model's inputs decide where the name ends; the longest fit wins.
Result<AxisChange> parseAxisOption(const Model& model, std::string_view text) {
  AxisChange change;
  std::string_view target;
  std::vector<std::string> names;
  for (const ValueId id : model.feedInputs()) {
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
    return fail("--axis {}: expected INPUT:AXIS=NAME_OR_SIZE, where AXIS is a number and INPUT is {}", text,
                names.empty() ? "an input, but the model has none" : listed(names, "or", 12));
  }
  const auto to = parseAxis(target);
  if (!to) return fail("--axis {}: {}", text, to.error().message);
  change.to = *to;
  return change;
}

Result<Edit> parseDimOption(std::string_view text) {
  const size_t equals = text.rfind('=');
  if (equals == std::string_view::npos || equals == 0) return fail("--dim {}: expected NAME=SIZE", text);
  const auto to = parseAxis(text.substr(equals + 1));
  if (!to) return fail("--dim {}: {}", text, to.error().message);
  return changeSymbol(std::string(text.substr(0, equals)), *to);
}

Result<std::vector<Edit>> requestedEdits(const Options& options, const Model& model) {
  std::vector<AxisChange> axes;
  for (const std::string& text : options.axes) {
    const auto change = parseAxisOption(model, text);
    if (!change) return fail(change.error());
    axes.push_back(*change);
  }
  std::vector<Edit> edits;
  if (!axes.empty()) edits.push_back(changeAxes(axes));
  for (const std::string& text : options.dims) {
    const auto edit = parseDimOption(text);
    if (!edit) return fail(edit.error());
    edits.push_back(*edit);
  }
  if (edits.empty()) edits.push_back(refreshStoredShapes());
  if (options.storeShapes) edits.push_back(storeInferredShapes());
  return edits;
}

}  // namespace

Result<Verdict> editCommand(const Options& options) {
  const auto original = openModel(options);
  if (!original) return fail(original.error());
  const auto edits = requestedEdits(options, **original);
  if (!edits) return fail(edits.error());
  Result<ModelPtr> edited = *original;
  for (const Edit& edit : *edits) edited = edited.and_then(edit.apply);
  if (!edited) return fail(edited.error());

  // Before saving, which may replace the file that the original's weights are read from.
  const std::vector<Change> changes = describeChanges(**original, **edited);
  if (auto saved = saveModel(**edited, options.output, terminal::progress()); !saved) return fail(saved.error());
  if (options.json) {
    printJson({{"output", options.output}, {"changes", changesJson(changes)}});
  } else {
    printChanges(changes);
    terminal::print(terminal::styled(fmt::format(
        "Wrote {} with {}", options.output, changes.empty() ? "no change" : counted(std::ssize(changes), "change"))));
  }
  return Verdict::Clean;
}

}  // namespace onnxscope

#include <QMenu>

#include <algorithm>

#include "app/document/document.h"
#include "app/style/text.h"
#include "app/window/editing/dialogs.h"
#include "app/window/editing/edit_dialog.h"
#include "app/window/editing/targets.h"
#include "app/window/features/features.h"
#include "app/window/workbench.h"
#include "core/base/text.h"
#include "core/model/schema.h"
#include "core/passes/by_hand/inputs.h"
#include "core/passes/by_hand/outputs.h"
#include "core/passes/by_hand/wiring.h"
#include "core/passes/in_turn.h"
#include "core/passes/stored_shapes.h"

namespace onnxscope {
namespace {

using Handler = std::function<void(Document&, QWidget*)>;
using Applies = std::function<bool(const Document&)>;

// For an edit of one node or value.
Applies toOne(bool (*applies)(const Model&, Selection)) {
  return [applies](const Document& document) { return applies(*document.model(), document.selection()); };
}

bool isAnything(const Model& model, Selection selection) {
  return model.contains(selection.node) || model.contains(selection.value);
}

bool hasTensor(const Model& model, Selection selection) { return !selectedTensors(model, selection).empty(); }

bool hasAttributes(const Document& document) {
  const Model& model = *document.model();
  const std::vector<NodeId> nodes = selectedOfOneOperator(document);
  if (nodes.empty()) return false;
  const Node& node = model.node(nodes.front());
  const OperatorSchema* schema = findSchema(model, node);
  return !schema || !schema->attributes.empty() || !node.attributes.empty();
}

bool hasInputAxes(const Document& document) {
  const Model& model = *document.model();
  return std::ranges::any_of(model.feedInputs(), [&](ValueId id) {
    const auto& shape = model.value(id).declared.shape;
    return shape && !shape->empty();
  });
}

bool hasEditableInput(const Document& document) { return !editableInputs(*document.model()).empty(); }

// Those of the main graph that are, or are not yet, outputs.
std::vector<ValueId> outputCandidates(const Document& document, bool areOutputs) {
  const Model& model = *document.model();
  std::vector<ValueId> values = selectedResults(document);
  std::erase_if(values, [&](ValueId id) {
    return model.value(id).graph != model.mainGraph().id || model.isGraphOutput(id) != areOutputs;
  });
  // Of one node, only the first.
  if (document.selection().node && values.size() > 1) values.resize(1);
  return values;
}

bool hasNodes(const Document& document) {
  const SelectionSet& selected = document.selected();
  return !selected.modules.empty() ||
         std::ranges::any_of(selected.parts, [](Selection part) { return bool(part.node); });
}

Handler nodeEdit(const QString& verb, Edit (*make)(std::vector<NodeId>)) {
  return [verb, make](Document& document, QWidget*) {
    std::vector<NodeId> nodes = document.selectedNodes();
    if (nodes.empty()) return;
    const std::string subject =
        nodes.size() == 1 ? document.model()->displayName(nodes.front()) : counted(std::ssize(nodes), "node");
    document.apply(titled(make(std::move(nodes)), verb + " " + qs(subject)));
  };
}

Handler outputEdit(bool remove) {
  return [remove](Document& document, QWidget*) {
    const std::vector<ValueId> values = outputCandidates(document, remove);
    std::vector<Edit> edits;
    for (const ValueId id : values) edits.push_back(remove ? removeOutput(id) : addOutput(id));
    const std::string subject = values.size() == 1 ? "the output " + document.model()->value(values.front()).name
                                                   : counted(std::ssize(values), "output");
    document.apply(inTurn((remove ? "Remove " : "Add ") + subject, std::move(edits)));
  };
}

}  // namespace

void addEditing(Workbench& workbench) {
  Document& document = workbench.document();
  QMenu* menu = workbench.menu(Workbench::Menu::Edit);
  QMenu* context = workbench.contextMenu();
  const auto addTo = [&](QMenu* to, const char* id, const QString& text, const QKeySequence& shortcut,
                         const Handler& handler, const Applies& applies) {
    return workbench.addAction(
        id, to, text, shortcut, [&workbench, handler] { handler(workbench.document(), workbench.window()); },
        [&document, applies] { return !applies || applies(document); });
  };
  const auto add = [&](const char* id, const QString& text, const QKeySequence& shortcut, const Handler& handler,
                       const Applies& applies = {}) { return addTo(menu, id, text, shortcut, handler, applies); };
  const auto addGroup = [&](const QList<QAction*>& actions) {
    menu->insertSeparator(actions.front());
    context->addSeparator();
    context->addActions(actions);
  };

  addGroup({add("edit.rename", "Re&name…", Qt::Key_F2, askToRename, toOne(isAnything)),
            add("edit.attributes", "Edit &Attributes…", Qt::CTRL | Qt::Key_E, askForAttributes, hasAttributes),
            add("edit.constant", "Edit Con&stant…", {}, askForConstant,
                toOne([](const Model& model, Selection at) { return !selectedConstants(model, at, true).empty(); })),
            add("edit.weight", "Replace &Weight…", {}, askForWeight,
                toOne([](const Model& model, Selection at) { return !selectedConstants(model, at, false).empty(); }))});
  addGroup({add("edit.insert-cast", "Insert Cas&t…", {}, askToInsertCast,
                [](const Document& edited) { return !selectedResults(edited).empty(); }),
            add("edit.insert-operator", "&Insert Operator…", Qt::Key_Insert, askToInsertOperator, toOne(hasTensor)),
            add("edit.reconnect", "R&econnect Input…", {}, askToReconnect,
                toOne([](const Model& model, Selection at) { return !selectedInputs(model, at).empty(); })),
            add("edit.bypass", "&Bypass", Qt::SHIFT | Qt::Key_Delete, nodeEdit("Bypass", bypassNodes), hasNodes),
            add("edit.delete", "&Delete", Qt::Key_Delete, nodeEdit("Delete", deleteNodes), hasNodes)});
  addGroup({add("edit.add-output", "Add as &Output", {}, outputEdit(false),
                [](const Document& edited) { return !outputCandidates(edited, false).empty(); }),
            add("edit.remove-output", "Remo&ve Output", {}, outputEdit(true),
                [](const Document& edited) { return !outputCandidates(edited, true).empty(); }),
            add("edit.extract", "E&xtract Part…", {}, askToExtract)});
  menu->addSeparator();
  QMenu* inputs = menu->addMenu("In&puts");
  addTo(inputs, "edit.axes", "Edit Input &Axes…", {}, askForAxes, hasInputAxes);
  addTo(inputs, "edit.retype-input", "Re&type Input…", {}, askToRetypeInput, hasEditableInput);
  addTo(inputs, "edit.freeze-input", "&Freeze Input…", {}, askToFreezeInput, hasEditableInput);
  addTo(inputs, "edit.remove-input", "&Remove Input…", {}, askToRemoveInput, hasEditableInput);
  add("edit.opset", "Chan&ge Opset…", {}, askForOpset);
  add("edit.metadata", "Edit &Metadata…", {}, askForMetadata);
  add("edit.refresh-shapes", "Refresh Stored S&hapes", {},
      [](Document& edited, QWidget*) { edited.apply(refreshStoredShapes()); });
}

}  // namespace onnxscope

#include <QMenu>

#include <algorithm>

#include "app/document/document.h"
#include "app/style/text.h"
#include "app/window/editing/dialogs.h"
#include "app/window/editing/edit_dialog.h"
#include "app/window/editing/targets.h"
#include "app/window/features/features.h"
#include "app/window/workbench.h"
#include "core/model/schema.h"
#include "core/passes/by_hand/inputs.h"
#include "core/passes/by_hand/outputs.h"
#include "core/passes/by_hand/wiring.h"
#include "core/passes/stored_shapes.h"

namespace onnxscope {
namespace {

using Handler = std::function<void(Document&, QWidget*)>;
using Applies = std::function<bool(const Model&, Selection)>;

bool isNode(const Model& model, Selection selection) { return model.contains(selection.node); }

bool isAnything(const Model& model, Selection selection) {
  return model.contains(selection.node) || model.contains(selection.value);
}

bool hasTensor(const Model& model, Selection selection) { return !selectedTensors(model, selection).empty(); }

bool hasAttributes(const Model& model, Selection selection) {
  if (!isNode(model, selection)) return false;
  const Node& node = model.node(selection.node);
  const OperatorSchema* schema = findSchema(model, node);
  return !schema || !schema->attributes.empty() || !node.attributes.empty();
}

bool hasInputAxes(const Model& model, Selection) {
  return std::ranges::any_of(model.feedInputs(), [&](ValueId id) {
    const auto& shape = model.value(id).declared.shape;
    return shape && !shape->empty();
  });
}

bool hasEditableInput(const Model& model, Selection) { return !editableInputs(model).empty(); }

// The first selected tensor of the main graph that is, or is not yet, an output.
ValueId outputCandidate(const Model& model, Selection selection, bool isOutput) {
  for (const ValueId id : selectedTensors(model, selection)) {
    if (model.value(id).graph == model.mainGraph().id && model.isGraphOutput(id) == isOutput) return id;
  }
  return {};
}

Handler nodeEdit(const QString& verb, Edit (*make)(NodeId)) {
  return [verb, make](Document& document, QWidget*) {
    const NodeId node = document.selection().node;
    document.apply(titled(make(node), verb + " " + qs(document.model()->displayName(node))));
  };
}

Handler outputEdit(bool remove) {
  return [remove](Document& document, QWidget*) {
    const ValueId id = outputCandidate(*document.model(), document.selection(), remove);
    const QString name = qs(document.model()->value(id).name);
    document.apply(
        titled(remove ? removeOutput(id) : addOutput(id), (remove ? "Remove the output " : "Add the output ") + name));
  };
}

}  // namespace

void addEditing(Workbench& workbench) {
  Document& document = workbench.document();
  QMenu* menu = workbench.menu(Workbench::Menu::Edit);
  QMenu* context = workbench.contextMenu();
  const auto add = [&](const char* id, const QString& text, const QKeySequence& shortcut, const Handler& handler,
                       const Applies& applies = {}) {
    return workbench.addAction(
        id, menu, text, shortcut, [&workbench, handler] { handler(workbench.document(), workbench.window()); },
        [&document, applies] { return !applies || applies(*document.model(), document.selection()); });
  };
  const auto addGroup = [&](const QList<QAction*>& actions) {
    menu->insertSeparator(actions.front());
    context->addSeparator();
    context->addActions(actions);
  };

  addGroup({add("edit.rename", "Re&name…", Qt::Key_F2, askToRename, isAnything),
            add("edit.attributes", "Edit &Attributes…", Qt::CTRL | Qt::Key_E, askForAttributes, hasAttributes),
            add("edit.constant", "Edit Con&stant…", {}, askForConstant,
                [](const Model& model, Selection at) { return !selectedConstants(model, at, true).empty(); }),
            add("edit.weight", "Replace &Weight…", {}, askForWeight,
                [](const Model& model, Selection at) { return !selectedConstants(model, at, false).empty(); })});
  addGroup({add("edit.insert-cast", "Insert Cas&t…", {}, askToInsertCast, hasTensor),
            add("edit.insert-operator", "&Insert Operator…", Qt::Key_Insert, askToInsertOperator, hasTensor),
            add("edit.reconnect", "R&econnect Input…", {}, askToReconnect,
                [](const Model& model, Selection at) { return !selectedInputs(model, at).empty(); }),
            add("edit.bypass", "&Bypass Node", Qt::SHIFT | Qt::Key_Delete, nodeEdit("Bypass", bypassNode), isNode),
            add("edit.delete", "&Delete Node", Qt::Key_Delete, nodeEdit("Delete", deleteNode), isNode)});
  addGroup({add("edit.add-output", "Add as &Output", {}, outputEdit(false),
                [](const Model& model, Selection at) { return bool(outputCandidate(model, at, false)); }),
            add("edit.remove-output", "Remo&ve Output", {}, outputEdit(true),
                [](const Model& model, Selection at) { return bool(outputCandidate(model, at, true)); }),
            add("edit.extract", "Extract &Part…", {}, askToExtract)});
  menu->addSeparator();
  add("edit.axes", "Edit Input A&xes…", {}, askForAxes, hasInputAxes);
  add("edit.retype-input", "Ret&ype Input…", {}, askToRetypeInput, hasEditableInput);
  add("edit.freeze-input", "&Freeze Input…", {}, askToFreezeInput, hasEditableInput);
  add("edit.remove-input", "Remove Input…", {}, askToRemoveInput, hasEditableInput);
  menu->addSeparator();
  add("edit.opset", "Chan&ge Opset…", {}, askForOpset);
  add("edit.metadata", "Edit &Metadata…", {}, askForMetadata);
  add("edit.refresh-shapes", "Refresh Stored S&hapes", {},
      [](Document& edited, QWidget*) { edited.apply(refreshStoredShapes()); });
}

}  // namespace onnxscope

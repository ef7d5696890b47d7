#include <QComboBox>
#include <QFileInfo>
#include <QLabel>
#include <QLineEdit>
#include <QSpinBox>

#include <algorithm>

#include "app/document/document.h"
#include "app/style/text.h"
#include "app/widgets/path_field.h"
#include "app/window/editing/dialogs.h"
#include "app/window/editing/edit_dialog.h"
#include "core/model/model.h"
#include "core/passes/by_hand/inputs.h"
#include "core/passes/change_opset.h"

namespace onnxscope {
namespace {

// Adds the choice of an input, which starts at the selected one, and returns how to read it.
std::function<const Value&()> addInputChoice(EditDialog* dialog) {
  const std::span<const ValueId> inputs = editableInputs(dialog->model());
  QStringList choices;
  for (const ValueId id : inputs) {
    const Value& input = dialog->model().value(id);
    choices << qs(input.name + ": " + declaredTypeText(input.declared));
  }
  QComboBox* choice = dialog->addChoice("Input", choices);
  const auto selected = std::ranges::find(inputs, dialog->document().selection().value);
  if (selected != inputs.end()) choice->setCurrentIndex(static_cast<int>(selected - inputs.begin()));
  return [=]() -> const Value& { return dialog->model().value(inputs[choice->currentIndex()]); };
}

// With nothing typed: the input's feed, or else its default value.
Edit freezingOf(const Document& document, const Value& input, const std::string& typed) {
  if (!typed.empty()) return freezeInputTo(input.id, typed);
  const auto feed = document.feedPlan().given.find(input.name);
  return feed == document.feedPlan().given.end() ? freezeInput(input.id) : freezeInput(input.id, feed->second.tensor);
}

}  // namespace

void askToRetypeInput(Document& document, QWidget* parent) {
  auto* dialog = new EditDialog(document, parent, "Retype Input", "Feed an input as another type", "Retype");
  const auto input = addInputChoice(dialog);
  QComboBox* type = dialog->addChoice("New type", elementTypeNames());
  dialog->addHint("A Cast gives the nodes that read it the type that they have now.");
  dialog->open([=]() -> Result<Edit> {
    const ElementType to = *elementTypeFromName(type->currentText().toStdString());
    return titled(retypeInput(input().id, to), "Make " + qs(input().name) + " " + type->currentText());
  });
}

void askToFreezeInput(Document& document, QWidget* parent) {
  auto* dialog = new EditDialog(document, parent, "Freeze Input", "Turn an input into a weight", "Freeze");
  const auto input = addInputChoice(dialog);
  auto* values = new PathField("Values", PathField::Purpose::Open, QFileInfo(document.path()).absolutePath(),
                               "Feeds (*.npy *.npz *.pb *.json *.csv)");
  dialog->addRow("Values", values);
  dialog->addHint(
      "Type values such as true or [1, 2], or choose a file. If this is empty, the input keeps what you "
      "have fed it, or else its default value.");
  dialog->open([=, &document]() -> Result<Edit> {
    const QString typed = QFileInfo::exists(values->path()) ? values->path() : values->line()->text().trimmed();
    return titled(freezingOf(document, input(), typed.toStdString()), "Freeze " + qs(input().name));
  });
}

void askToRemoveInput(Document& document, QWidget* parent) {
  auto* dialog = new EditDialog(document, parent, "Remove Input", "Remove an input that no node needs", "Remove");
  const auto input = addInputChoice(dialog);
  dialog->addHint("A node for which it is optional does without it.");
  dialog->open(
      [=]() -> Result<Edit> { return titled(removeInput(input().id), "Remove the input " + qs(input().name)); });
}

void askForOpset(Document& document, QWidget* parent) {
  const int64_t current = document.model()->opset();
  auto* dialog =
      new EditDialog(document, parent, "Change Opset", QString("The model has opset %1").arg(current), "Convert");
  auto* opset = new QSpinBox;
  opset->setRange(oldestConvertibleOpset, newestConvertibleOpset);
  opset->setValue(static_cast<int>(std::min(current, newestConvertibleOpset)));
  dialog->addRow("New opset", opset);
  dialog->addHint("Each node is rewritten so that it computes the same. If one cannot be, nothing changes.");
  opset->setFocus();
  dialog->open([=]() -> Result<Edit> {
    if (opset->value() == current) return fail("The model has opset {} already", current);
    return changeOpset(opset->value());
  });
}

}  // namespace onnxscope

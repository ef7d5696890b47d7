#include <QComboBox>
#include <QFileInfo>
#include <QLabel>
#include <QLineEdit>
#include <QPlainTextEdit>

#include "app/document/document.h"
#include "app/style/text.h"
#include "app/style/theme.h"
#include "app/widgets/path_field.h"
#include "app/window/editing/attribute_form.h"
#include "app/window/editing/dialogs.h"
#include "app/window/editing/edit_dialog.h"
#include "app/window/editing/targets.h"
#include "core/base/text.h"
#include "core/passes/by_hand/literals.h"
#include "core/passes/by_hand/names.h"
#include "core/passes/by_hand/values.h"
#include "core/passes/in_turn.h"

namespace onnxscope {
namespace {

QComboBox* addConstantChoice(EditDialog& dialog, const QString& label, const std::vector<ValueId>& constants) {
  QStringList choices;
  for (const ValueId id : constants) {
    const WeightPtr weight = dialog.model().storedData(id);
    choices << qs(
        fmt::format("{}   {} {}", dialog.model().value(id).name, typeName(weight->type()), dimsText(weight->dims())));
  }
  return dialog.addChoice(label, choices);
}

// The node's attributes, with the changes that turn those of `example` into `edited`.
std::vector<Attribute> changedAlike(Node node, const Node& example, const std::vector<Attribute>& edited) {
  std::erase_if(node.attributes, [&](const Attribute& attribute) {
    return example.attribute(attribute.name) != nullptr &&
           std::ranges::count(edited, attribute.name, &Attribute::name) == 0;
  });
  for (const Attribute& attribute : edited) {
    if (std::ranges::count(example.attributes, attribute) == 0) node.setAttribute(attribute);
  }
  return node.attributes;
}

}  // namespace

void askToRename(Document& document, QWidget* parent) {
  const Selection target = document.selection();
  const Model& model = *document.model();
  const QString subject = selectionText(model, target);
  auto* dialog = new EditDialog(document, parent, target.node ? "Rename Node" : "Rename Tensor", subject, "Rename");
  QLineEdit* name =
      dialog->addLine("New name", qs(target.node ? model.node(target.node).name : model.value(target.value).name));
  name->selectAll();
  if (target.value && (model.isGraphInput(target.value) || model.isGraphOutput(target.value)) &&
      model.value(target.value).graph == model.mainGraph().id) {
    dialog->addHint("Programs that run this model know it by this name.");
  }
  dialog->open([=]() -> Result<Edit> {
    const std::string text = name->text().trimmed().toStdString();
    return titled(target.node ? renameNode(target.node, text) : renameValue(target.value, text),
                  "Rename " + subject + " to " + qs(text));
  });
}

void askForAttributes(Document& document, QWidget* parent) {
  const Model& model = *document.model();
  const std::vector<NodeId> nodes = selectedOfOneOperator(document);
  const Node& node = model.node(nodes.front());
  const bool isOne = nodes.size() == 1;
  const std::string subject = isOne ? model.displayName(node.id) : counted(std::ssize(nodes), node.opType + " node");
  auto* dialog = new EditDialog(document, parent, "Edit Attributes",
                                isOne ? selectionText(model, {node.id}) : qs(subject), "Apply");
  auto* form = new AttributeForm(findSchema(model, node), node.attributes);
  dialog->addRow(scrolling(form, 420));
  dialog->addHint(isOne ? "Clear a field to remove its attribute."
                        : "These are the first node's attributes. Those that you change or clear are changed in all.");
  dialog->open([&model, form, nodes, subject] {
    return form->attributes().map([&](const std::vector<Attribute>& edited) {
      std::vector<Edit> edits{setAttributes(nodes.front(), edited)};
      for (const NodeId id : std::span(nodes).subspan(1))
        edits.push_back(setAttributes(id, changedAlike(model.node(id), model.node(nodes.front()), edited)));
      return inTurn("Edit the attributes of " + subject, std::move(edits));
    });
  });
}

void askForConstant(Document& document, QWidget* parent) {
  const Model& model = *document.model();
  const std::vector<ValueId> constants = selectedConstants(model, document.selection(), true);
  auto* dialog = new EditDialog(document, parent, "Edit Constant", selectionText(model, document.selection()), "Apply");
  QComboBox* choice = addConstantChoice(*dialog, "Constant", constants);
  QComboBox* type = dialog->addChoice("Type", elementTypeNames());
  auto* values = new QPlainTextEdit;
  values->setFont(monospaceFont());
  values->setTabChangesFocus(true);
  values->setFixedHeight(110);
  dialog->addRow("Values", values);
  auto* readers = dialog->addHint({});

  const auto show = [=](int index) {
    const ValueId id = constants[index];
    const WeightPtr weight = dialog->model().storedData(id);
    const auto tensor = weight->read();
    type->setCurrentText(qs(typeName(weight->type())));
    values->setPlainText(tensor ? qs(editableText(*tensor)) : QString());
    values->setPlaceholderText(tensor ? QString() : qs(tensor.error().message));
    const auto count = std::ssize(dialog->model().uses(id));
    readers->setText(count > 1 ? qs(counted(count, "input") + " read this constant, and all will see the change.")
                               : "A number, or lists in brackets: [[1, 2], [3, 4]].");
  };
  show(0);
  QObject::connect(choice, &QComboBox::currentIndexChanged, dialog, show);
  values->setFocus();
  dialog->open([=] {
    const Value& value = dialog->model().value(constants[choice->currentIndex()]);
    return parseTensorText(values->toPlainText().toStdString(), *elementTypeFromName(type->currentText().toStdString()))
        .map([&](const Tensor& tensor) { return titled(setConstant(value.id, tensor), "Change " + qs(value.name)); });
  });
}

void askForWeight(Document& document, QWidget* parent) {
  const Model& model = *document.model();
  const std::vector<ValueId> weights = selectedConstants(model, document.selection(), false);
  auto* dialog =
      new EditDialog(document, parent, "Replace Weight", selectionText(model, document.selection()), "Replace");
  QComboBox* choice = addConstantChoice(*dialog, "Weight", weights);
  auto* file = new PathField("File", PathField::Purpose::Open, QFileInfo(document.path()).absolutePath(),
                             "Tensors (*.npy *.npz *.pb)");
  dialog->addRow("File", file);
  dialog->addHint("An npy, npz or pb file. Its numbers take the weight's type, and its shape replaces the old one.");
  file->setFocus();
  dialog->open([=]() -> Result<Edit> {
    if (file->path().isEmpty()) return fail("Choose a file");
    const Value& value = dialog->model().value(weights[choice->currentIndex()]);
    return titled(replaceWeight(value.id, file->path().toStdString()), "Replace " + qs(value.name));
  });
}

}  // namespace onnxscope

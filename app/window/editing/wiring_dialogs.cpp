#include <QComboBox>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QTextDocument>

#include <algorithm>

#include "app/document/document.h"
#include "app/style/text.h"
#include "app/window/editing/attribute_form.h"
#include "app/window/editing/dialogs.h"
#include "app/window/editing/edit_dialog.h"
#include "app/window/editing/targets.h"
#include "core/base/text.h"
#include "core/passes/by_hand/insertion.h"
#include "core/passes/by_hand/literals.h"
#include "core/passes/by_hand/wiring.h"
#include "core/passes/in_turn.h"

namespace onnxscope {
namespace {

struct Edge {
  ValueId value;
  std::optional<Use> onlyFor;
  GraphId graph;
};

// Adds the choice of where to insert a node, and returns how to read it.
std::function<Edge()> addEdgeChoice(EditDialog& dialog) {
  const Model& model = dialog.model();
  const Selection selection = dialog.document().selection();
  std::vector<Edge> edges;
  QStringList choices;
  for (const ValueId id : selectedTensors(model, selection)) {
    edges.push_back({id, {}, model.value(id).graph});
    const auto readers = std::ssize(model.uses(id));
    choices << qs("After " + model.value(id).name + (readers > 1 ? ", for its " + counted(readers, "reader") : ""));
  }
  for (const Use& input : selectedInputs(model, selection)) {
    const Node& reader = model.node(input.node);
    if (!reader.input(input.slot)) continue;
    edges.push_back({reader.input(input.slot), input, reader.graph});
    choices << "Before " + inputText(model, input);
  }
  QComboBox* choice = dialog.addChoice("Where", choices);
  return [edges, choice] { return edges[choice->currentIndex()]; };
}

// "com.microsoft.Gelu" names an operator of another domain.
Node operatorNamed(const QString& typed, GraphId graph) {
  const QString name = typed.trimmed();
  const QString domain = name.section('.', 0, -2);
  return {.graph = graph,
          .opType = name.section('.', -1).toStdString(),
          .domain = domain == "ai.onnx" ? "" : domain.toStdString()};
}

QString summaryOf(const OperatorSchema& schema) {
  constexpr int longest = 220;
  QTextDocument text;
  text.setMarkdown(qs(schema.doc).trimmed().section("\n\n", 0, 0).simplified(),
                   {QTextDocument::MarkdownDialectCommonMark | QTextDocument::MarkdownNoHTML});
  const QString sentence = text.toPlainText().section(". ", 0, 0, QString::SectionIncludeTrailingSep).trimmed();
  return sentence.size() > longest ? sentence.left(longest) + "…" : sentence;
}

// The inputs and attributes of one operator.
class OperatorForm : public QWidget {
 public:
  OperatorForm(const Model& model, const Shapes& shapes, const Edge& edge, const OperatorSchema* schema)
      : model_(model), edge_(edge), schema_(schema), tensorType_(shapes.of(edge.value).element) {
    constexpr size_t slotsOfUnknown = 3;
    QFormLayout* form = nestedForm(this);
    const bool variadic = schema && schema->input(schema->inputs.size());
    const size_t count = schema ? schema->inputs.size() + (variadic ? 2 : 0) : slotsOfUnknown;
    const QStringList names = tensorNames(model, edge.graph);
    for (size_t slot = 0; slot < count; ++slot) {
      const FormalParameter* formal = schema ? schema->input(slot) : nullptr;
      const bool named = formal && formal->presence != FormalParameter::Presence::Variadic;
      auto* line = inputs_.emplace_back(new QLineEdit(slot == 0 ? qs(model.value(edge.value).name) : QString()));
      const bool required = named && formal->presence == FormalParameter::Presence::Required;
      line->setPlaceholderText(QString("a tensor, or a constant such as [0, 1]") + (required ? "" : "; optional"));
      if (formal) line->setToolTip(plainToolTip(qs(formal->doc).simplified()));
      addCompletion(line, names);
      addLabelledRow(form, "Input " + (named ? qs(formal->name) : QString::number(slot)), line);
    }
    attributes_ = new AttributeForm(schema, {});
    form->addRow(attributes_);
  }

  Result<Edit> edit(const Node& node) const {
    const auto attributes = attributes_->attributes();
    if (!attributes) return fail(attributes.error());
    Insertion insertion{edge_.value, edge_.onlyFor, node.opType, node.domain, {}, *attributes};
    for (size_t slot = 0; slot < inputs_.size(); ++slot) {
      const auto operand = operandAt(slot);
      if (!operand) return fail(operand.error());
      insertion.inputs.push_back(*operand);
    }
    return insertOperator(std::move(insertion));
  }

 private:
  Result<Operand> operandAt(size_t slot) const {
    const QString text = inputs_[slot]->text();
    if (text.trimmed().isEmpty()) return Operand{};
    if (text == qs(model_.value(edge_.value).name)) return Operand{edge_.value};
    // Old exports name tensors "1", "2" and so on, so a constant of the same spelling needs its type: "float32 2".
    const auto tensor = tensorNamed(model_, text, edge_.graph);
    if (tensor) return Operand{*tensor};
    const auto constant = parseTensorText(text.toStdString(), constantType(slot));
    if (!constant)
      return fail("{}, and it is no constant either. {}", tensor.error().message, constant.error().message);
    return Operand{{}, *constant};
  }

  // The tensor's own type if the operator wants the two alike, or else the only one that it takes.
  ElementType constantType(size_t slot) const {
    if (!schema_) return ElementType::Undefined;
    const FormalParameter& formal = *schema_->input(slot);
    for (size_t other = 0; other < inputs_.size(); ++other) {
      const bool isOurs = inputs_[other]->text() == qs(model_.value(edge_.value).name);
      if (isOurs && schema_->input(other)->typeVariable == formal.typeVariable) return tensorType_;
    }
    return formal.tensorTypes.size() == 1 ? formal.tensorTypes.front() : ElementType::Undefined;
  }

  const Model& model_;
  Edge edge_;
  const OperatorSchema* schema_;
  ElementType tensorType_;
  std::vector<QLineEdit*> inputs_;
  AttributeForm* attributes_;
};

}  // namespace

void askToInsertCast(Document& document, QWidget* parent) {
  const bool isOne = document.selection() != Selection{};
  const std::vector<ValueId> tensors = selectedResults(document);
  const std::string several = counted(std::ssize(tensors), "tensor");
  auto* dialog =
      new EditDialog(document, parent, "Insert Cast",
                     isOne ? selectionText(*document.model(), document.selection()) : qs("After " + several), "Insert");
  const std::function<Edge()> edge = isOne ? addEdgeChoice(*dialog) : nullptr;
  QComboBox* type = dialog->addChoice("To type", elementTypeNames());
  type->setFocus();
  dialog->open([=]() -> Result<Edit> {
    const ElementType to = *elementTypeFromName(type->currentText().toStdString());
    if (isOne) return insertCast(edge().value, edge().onlyFor, to);
    std::vector<Edit> casts;
    for (const ValueId tensor : tensors) casts.push_back(insertCast(tensor, {}, to));
    return inTurn("Cast " + several, std::move(casts));
  });
}

void askToInsertOperator(Document& document, QWidget* parent) {
  auto* dialog = new EditDialog(document, parent, "Insert Operator",
                                selectionText(*document.model(), document.selection()), "Insert");
  const auto edge = addEdgeChoice(*dialog);
  QLineEdit* name = dialog->addLine("Operator");
  name->setPlaceholderText("Relu, Transpose, com.microsoft.Gelu");
  QStringList operators;
  for (const std::string& known : operatorNames("", dialog->model().opset())) operators << qs(known);
  addCompletion(name, operators);
  QLabel* summary = dialog->addHint({});
  auto* holder = new QWidget;
  QFormLayout* slot = nestedForm(holder);
  dialog->addRow(scrolling(holder, 340));

  const auto showOperator = [=, shapes = document.symbolicShapes()] {
    const Node node = operatorNamed(name->text(), edge().graph);
    const OperatorSchema* schema = findSchema(dialog->model(), node);
    if (slot->rowCount() > 0) slot->removeRow(0);
    if (schema || !node.domain.empty()) slot->addRow(new OperatorForm(dialog->model(), *shapes, edge(), schema));
    summary->setText(schema ? summaryOf(*schema) : "Its first output takes the tensor's place.");
    holder->parentWidget()->parentWidget()->setVisible(slot->rowCount() > 0);
  };
  showOperator();
  QObject::connect(name, &QLineEdit::textChanged, dialog, showOperator);
  QObject::connect(dialog->findChild<QComboBox*>("Where"), &QComboBox::currentIndexChanged, dialog, showOperator);
  name->setFocus();
  dialog->open([=]() -> Result<Edit> {
    const Node node = operatorNamed(name->text(), edge().graph);
    if (slot->rowCount() == 0) return insertOperator({edge().value, edge().onlyFor, node.opType});
    return static_cast<OperatorForm*>(slot->itemAt(0)->widget())->edit(node);
  });
}

void askToReconnect(Document& document, QWidget* parent) {
  auto* dialog = new EditDialog(document, parent, "Reconnect Input",
                                selectionText(*document.model(), document.selection()), "Reconnect");
  const Model& model = dialog->model();
  const std::vector<Use> inputs = selectedInputs(model, document.selection());
  QStringList choices;
  for (const Use& input : inputs) choices << inputText(model, input);
  QComboBox* choice = dialog->addChoice("Reader", choices);
  QLineEdit* tensor = dialog->addLine("Tensor");
  tensor->setPlaceholderText("none");
  dialog->addHint("Type any part of a name. An empty field leaves an optional input out.");

  const auto showInput = [&model, inputs, tensor](int index) {
    const Node& reader = model.node(inputs[index].node);
    const ValueId current = reader.input(inputs[index].slot);
    addCompletion(tensor, tensorNames(model, reader.graph));
    tensor->setText(current ? qs(model.value(current).name) : QString());
    tensor->selectAll();
  };
  const auto broken = std::ranges::find_if(inputs, [&](Use input) {
    const ValueId current = model.node(input.node).input(input.slot);
    return current && model.isDangling(current);
  });
  choice->setCurrentIndex(broken == inputs.end() ? 0 : static_cast<int>(broken - inputs.begin()));
  showInput(choice->currentIndex());
  QObject::connect(choice, &QComboBox::currentIndexChanged, dialog, showInput);
  tensor->setFocus();
  dialog->open([&model, inputs, choice, tensor] {
    const Use input = inputs[choice->currentIndex()];
    const bool leftOut = tensor->text().trimmed().isEmpty();
    return (leftOut ? ValueId{} : tensorNamed(model, tensor->text(), model.node(input.node).graph))
        .map([&](ValueId to) { return titled(reconnectInput(input, to), "Reconnect " + inputText(model, input)); });
  });
}

}  // namespace onnxscope

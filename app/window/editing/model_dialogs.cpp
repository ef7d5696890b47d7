#include <QFormLayout>
#include <QHeaderView>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QTableWidget>

#include "app/document/document.h"
#include "app/style/text.h"
#include "app/window/editing/dialogs.h"
#include "app/window/editing/edit_dialog.h"
#include "app/window/editing/targets.h"
#include "core/ops/boundary.h"
#include "core/passes/axes.h"
#include "core/passes/by_hand/names.h"
#include "core/passes/by_hand/outputs.h"

namespace onnxscope {
namespace {

// Fields for tensors of the main graph, with always an empty one at the end.
class TensorList : public QWidget {
 public:
  TensorList(const Model& model, const std::vector<ValueId>& initial, QString placeholder)
      : model_(model),
        names_(tensorNames(model, model.mainGraph().id)),
        placeholder_(std::move(placeholder)),
        column_(new QVBoxLayout(this)) {
    column_->setContentsMargins({});
    column_->setSpacing(4);
    addField();
    for (const ValueId id : initial) lines_.back()->setText(qs(model.value(id).name));
  }

  Result<std::vector<ValueId>> tensors() const {
    std::vector<ValueId> ids;
    for (const QLineEdit* line : lines_) {
      if (line->text().trimmed().isEmpty()) continue;
      const auto id = tensorNamed(model_, line->text(), model_.mainGraph().id);
      if (!id) return fail(id.error());
      ids.push_back(*id);
    }
    return ids;
  }

 private:
  void addField() {
    auto* line = new QLineEdit;
    line->setAccessibleName(QString("Tensor %1").arg(lines_.size() + 1));
    line->setPlaceholderText(lines_.empty() ? placeholder_ : "and another");
    addCompletion(line, names_);
    column_->addWidget(line);
    if (!lines_.empty()) setTabOrder(lines_.back(), line);
    lines_.push_back(line);
    connect(line, &QLineEdit::textChanged, this, [this, line] {
      if (line == lines_.back()) addField();
    });
  }

  const Model& model_;
  QStringList names_;
  QString placeholder_;
  QVBoxLayout* column_;
  std::vector<QLineEdit*> lines_;
};

// Keys and values, with always an empty row at the end.
class MetadataTable : public QTableWidget {
 public:
  explicit MetadataTable(Metadata original)
      : QTableWidget(static_cast<int>(original.size()) + 1, 2), original_(std::move(original)) {
    setProperty("role", "box");
    setHorizontalHeaderLabels({"Key", "Value"});
    horizontalHeader()->setStretchLastSection(true);
    horizontalHeader()->setDefaultAlignment(Qt::AlignLeft);
    setColumnWidth(0, 140);
    verticalHeader()->hide();
    setTabKeyNavigation(false);
    setEditTriggers(AllEditTriggers);
    setWordWrap(false);
    setFixedHeight(160);
    for (int row = 0; row < std::ssize(original_); ++row) {
      setItem(row, 0, new QTableWidgetItem(qs(original_[row].first)));
      setItem(row, 1, new QTableWidgetItem(qs(original_[row].second)));
    }
    connect(this, &QTableWidget::cellChanged, this, [this](int row, int column) {
      if (row != rowCount() - 1 || item(row, column)->text().isEmpty()) return;
      insertRow(rowCount());
    });
  }

  Metadata entries() const {
    Metadata result;
    for (int row = 0; row < rowCount(); ++row) {
      const QString key = item(row, 0) ? item(row, 0)->text() : QString();
      const QString value = item(row, 1) ? item(row, 1)->text() : QString();
      const bool existed = row < std::ssize(original_);
      if (key.isEmpty() && (existed || value.isEmpty())) continue;
      // What was not edited keeps its bytes, which need not be text.
      result.emplace_back(key.toStdString(),
                          existed && value == qs(original_[row].second) ? original_[row].second : value.toStdString());
    }
    return result;
  }

 private:
  Metadata original_;
};

struct AxisField {
  ValueId input;
  int axis = 0;
  QLineEdit* line = nullptr;
  QString initialText;
};

QWidget* axisFields(const Value& input, std::vector<AxisField>& fields) {
  auto* holder = new QWidget;
  auto* row = new QHBoxLayout(holder);
  row->setContentsMargins({});
  row->setSpacing(4);
  for (int axis = 0; axis < std::ssize(*input.declared.shape); ++axis) {
    const DeclaredDim& dim = (*input.declared.shape)[axis];
    auto* line = new QLineEdit(dim.size ? QString::number(*dim.size) : dim.name.empty() ? "?" : qs(dim.name));
    line->setObjectName(qs(fmt::format("{} axis {}", input.name, axis)));
    line->setAccessibleName(line->objectName());
    line->setCursorPosition(0);
    row->addWidget(line, dim.size ? 1 : 2);
    fields.push_back({input.id, axis, line, line->text()});
  }
  return holder;
}

}  // namespace

void askForAxes(Document& document, QWidget* parent) {
  auto* dialog = new EditDialog(document, parent, "Edit Input Axes", "The axes of the model's inputs", "Apply");
  auto* holder = new QWidget;
  QFormLayout* form = nestedForm(holder);
  std::vector<AxisField> fields;
  for (const ValueId id : dialog->model().feedInputs()) {
    const Value& input = dialog->model().value(id);
    if (!input.declared.shape || input.declared.shape->empty()) continue;
    addLabelledRow(form, qs(input.name), axisFields(input, fields));
  }
  dialog->addRow(scrolling(holder, 400));
  dialog->addHint("A name frees an axis and a number pins it. Axes of one name must always be equal.");
  dialog->open([fields]() -> Result<Edit> {
    std::vector<AxisChange> changes;
    for (const AxisField& field : fields) {
      if (field.line->text() == field.initialText) continue;
      const auto to = parseAxis(field.line->text().toStdString());
      if (!to) return fail("{}: {}", field.line->objectName().toStdString(), to.error().message);
      changes.push_back({field.input, field.axis, *to});
    }
    if (changes.empty()) return fail("No axis was changed");
    return changeAxes(std::move(changes));
  });
}

void askToExtract(Document& document, QWidget* parent) {
  auto* dialog =
      new EditDialog(document, parent, "Extract Part", "Keep only the part between these tensors", "Extract");
  const Model& model = dialog->model();
  // One node ends a part, where a module or several nodes are the part.
  const bool isPart = document.selection() == Selection{} && !document.selectedNodes().empty();
  const ops::Boundary ends =
      isPart ? ops::boundaryOf(model, document.selectedNodes()) : ops::Boundary{.outputs = selectedResults(document)};
  auto* from = new TensorList(model, ends.inputs, "the model's own inputs");
  auto* to = new TensorList(model, ends.outputs, "the model's own outputs");
  auto* holder = new QWidget;
  QFormLayout* form = nestedForm(holder);
  addLabelledRow(form, "From", from);
  addLabelledRow(form, "To", to);
  dialog->addRow(scrolling(holder, 400));
  dialog->addHint("They become the inputs and the outputs. Inputs of the model stay if the part still needs them.");
  dialog->open([&model, from, to]() -> Result<Edit> {
    const auto inputs = from->tensors();
    const auto outputs = to->tensors();
    if (!inputs || !outputs) return fail(inputs ? outputs.error() : inputs.error());
    return extractPart(*inputs, outputs->empty() ? model.mainGraph().outputs : *outputs);
  });
}

void askForMetadata(Document& document, QWidget* parent) {
  auto* dialog = new EditDialog(document, parent, "Edit Metadata", "What the model says about itself", "Apply");
  const ModelHeader& header = dialog->model().header();
  QLineEdit* producer = dialog->addLine("Producer", qs(header.producerName));
  QLineEdit* producerVersion = dialog->addLine("Producer version", qs(header.producerVersion));
  QLineEdit* domain = dialog->addLine("Domain", qs(header.domain));
  QLineEdit* version = dialog->addLine("Model version", QString::number(header.modelVersion));
  auto* doc = new QPlainTextEdit(qs(header.doc));
  doc->setTabChangesFocus(true);
  doc->setFixedHeight(70);
  dialog->addRow("Description", doc);
  auto* table = new MetadataTable(header.metadata);
  dialog->addRow("Properties", table);
  dialog->addHint("Type in the last row to add a property, and clear a key to remove one.");
  dialog->open([=, originalDoc = header.doc, shownDoc = doc->toPlainText()]() -> Result<Edit> {
    bool isNumber = false;
    const int64_t number = version->text().toLongLong(&isNumber);
    if (!isNumber) return fail("The model version must be a whole number");
    return describeModel(
        {producer->text().toStdString(), producerVersion->text().toStdString(), domain->text().toStdString(), number,
         doc->toPlainText() == shownDoc ? originalDoc : doc->toPlainText().toStdString(), table->entries()});
  });
}

}  // namespace onnxscope

#include "app/window/editing/edit_dialog.h"

#include <QComboBox>
#include <QCompleter>
#include <QDialogButtonBox>
#include <QEvent>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QScreen>
#include <QScrollArea>

#include "app/document/document.h"
#include "app/document/jobs.h"
#include "app/style/text.h"
#include "core/tensor/element_type.h"

namespace onnxscope {
namespace {

const QString job = "Trying the edit";
constexpr int formWidth = 540;
constexpr int labelWidth = 130;

class FittingScrollArea : public QScrollArea {
 public:
  QSize sizeHint() const override { return {formWidth, std::min(widget()->sizeHint().height(), maximumHeight())}; }
  QSize minimumSizeHint() const override { return {0, sizeHint().height()}; }

  bool eventFilter(QObject* watched, QEvent* event) override {
    if (watched == widget() && event->type() == QEvent::LayoutRequest) updateGeometry();
    return QScrollArea::eventFilter(watched, event);
  }
};

}  // namespace

EditDialog::EditDialog(Document& document, QWidget* parent, const QString& title, const QString& subject,
                       const QString& verb)
    : QDialog(parent), document_(document), model_(document.model()), problem_(plainLabel({}, TextRole::Failure)) {
  setWindowTitle(title);
  setObjectName(title);
  setAttribute(Qt::WA_DeleteOnClose);
  auto* fields = new QWidget;
  fields->setFixedWidth(formWidth);
  form_ = nestedForm(fields);
  problem_->setObjectName("Problem");
  problem_->setFixedWidth(formWidth);
  problem_->hide();
  QLabel* heading = plainLabel(subject, TextRole::Heading);
  heading->setFixedWidth(formWidth);

  auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
  QPushButton* apply = buttons->addButton(verb, QDialogButtonBox::AcceptRole);
  apply->setProperty("role", "primary");
  apply->setDefault(true);
  connect(buttons, &QDialogButtonBox::accepted, this, &EditDialog::accept);
  connect(buttons, &QDialogButtonBox::rejected, this, &EditDialog::reject);

  auto* column = new QVBoxLayout(this);
  column->setContentsMargins(18, 16, 18, 16);
  column->setSpacing(12);
  column->setSizeConstraint(QLayout::SetFixedSize);
  for (QWidget* part : std::initializer_list<QWidget*>{heading, fields, problem_, buttons}) column->addWidget(part);
}

void EditDialog::addRow(const QString& label, QWidget* field) { addLabelledRow(form_, label, field); }

void EditDialog::addRow(QWidget* widget) { form_->addRow(widget); }

QLineEdit* EditDialog::addLine(const QString& label, const QString& text) {
  auto* line = new QLineEdit(text);
  addRow(label, line);
  return line;
}

QComboBox* EditDialog::addChoice(const QString& label, const QStringList& choices) {
  auto* choice = new QComboBox;
  choice->addItems(choices);
  choice->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
  choice->setMaxVisibleItems(16);
  addRow(label, choice);
  return choice;
}

QLabel* EditDialog::addHint(const QString& text) {
  QLabel* hint = plainLabel(text, TextRole::Muted);
  form_->addRow(hint);
  return hint;
}

void EditDialog::open(std::function<Result<Edit>()> makeEdit) {
  makeEdit_ = std::move(makeEdit);
  // Otherwise the button would get the focus, having been made before the fields.
  if (auto* first = findChild<QLineEdit*>(); first && !focusWidget()) first->setFocus();
  QDialog::open();
}

void EditDialog::accept() {
  const Result<Edit> edit = makeEdit_();
  if (!edit) return showProblem(edit.error());
  const ModelPtr base = document_.model();
  document_.jobs().start<ModelPtr>(
      job, this, [apply = edit->apply, base](const Progress&) { return apply(base); },
      [this, edit = *edit, base](const Result<ModelPtr>& result) {
        if (!result) return showProblem(result.error());
        document_.apply(
            {edit.title, [=](const ModelPtr& model) { return model == base ? result : edit.apply(model); }});
        QDialog::accept();
      });
}

void EditDialog::reject() {
  document_.jobs().cancel(job);
  QDialog::reject();
}

void EditDialog::resizeEvent(QResizeEvent* event) {
  QDialog::resizeEvent(event);
  const int overhang = frameGeometry().bottom() - screen()->availableGeometry().bottom();
  if (isVisible() && overhang > 0) move(x(), y() - overhang);
}

void EditDialog::showProblem(const Error& error) {
  problem_->setText(qs(error.message));
  problem_->show();
}

Edit titled(Edit edit, const QString& title) { return {title.toStdString(), std::move(edit.apply)}; }

QStringList elementTypeNames() {
  QStringList names{"float32", "float16", "bfloat16", "float64", "int64", "int32", "bool"};
  for (int number = 1; elementTypeFromNumber(number) != ElementType::Undefined; ++number) {
    const QString name = qs(typeName(elementTypeFromNumber(number)));
    if (!names.contains(name) && !name.startsWith("complex")) names << name;
  }
  return names;
}

void addCompletion(QLineEdit* line, const QStringList& names) {
  auto* completer = new QCompleter(names, line);
  completer->setFilterMode(Qt::MatchContains);
  completer->setCaseSensitivity(Qt::CaseInsensitive);
  completer->setMaxVisibleItems(10);
  line->setCompleter(completer);
}

QFormLayout* nestedForm(QWidget* parent) {
  auto* form = new QFormLayout(parent);
  form->setContentsMargins({});
  form->setSpacing(8);
  return form;
}

void addLabelledRow(QFormLayout* form, const QString& label, QWidget* field) {
  // One width for all, so that the fields of nested forms line up.
  QLabel* caption = plainLabel({});
  caption->setWordWrap(false);
  caption->setText(caption->fontMetrics().elidedText(label, Qt::ElideMiddle, labelWidth));
  caption->setFixedWidth(labelWidth);
  if (caption->text() != label) caption->setToolTip(plainToolTip(label));
  field->setObjectName(label);
  field->setAccessibleName(label);
  form->addRow(caption, field);
}

QWidget* scrolling(QWidget* contents, int mostHeight) {
  auto* area = new FittingScrollArea;
  area->setWidget(contents);
  area->setWidgetResizable(true);
  area->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  area->setFocusPolicy(Qt::NoFocus);
  area->setMaximumHeight(mostHeight);
  return area;
}

}  // namespace onnxscope

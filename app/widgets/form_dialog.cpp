#include "app/widgets/form_dialog.h"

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

#include "app/style/text.h"

namespace onnxscope {
namespace {

constexpr int formWidth = 540;
constexpr int labelWidth = 130;
constexpr int longestText = 1000;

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

FormDialog::FormDialog(QWidget* parent, const QString& title, const QString& heading, const QString& verb)
    : QDialog(parent), problem_(plainLabel({}, TextRole::Failure)) {
  setWindowTitle(title);
  setObjectName(title);
  setAttribute(Qt::WA_DeleteOnClose);
  auto* fields = new QWidget;
  fields->setFixedWidth(formWidth);
  form_ = nestedForm(fields);
  problem_->setObjectName("Problem");
  problem_->setFixedWidth(formWidth);
  problem_->hide();
  QLabel* top = plainLabel(heading.left(longestText), TextRole::Heading);
  top->setFixedWidth(formWidth);

  auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
  QPushButton* apply = buttons->addButton(verb, QDialogButtonBox::AcceptRole);
  apply->setProperty("role", "primary");
  apply->setDefault(true);
  connect(buttons, &QDialogButtonBox::accepted, this, &FormDialog::accept);
  connect(buttons, &QDialogButtonBox::rejected, this, &FormDialog::reject);

  auto* column = new QVBoxLayout(this);
  column->setContentsMargins(18, 16, 18, 16);
  column->setSpacing(12);
  column->setSizeConstraint(QLayout::SetFixedSize);
  for (QWidget* part : std::initializer_list<QWidget*>{top, fields, problem_, buttons}) column->addWidget(part);
}

void FormDialog::addRow(const QString& label, QWidget* field) { addLabelledRow(form_, label, field); }

void FormDialog::addRow(QWidget* widget) { form_->addRow(widget); }

QLineEdit* FormDialog::addLine(const QString& label, const QString& text) {
  auto* line = new QLineEdit(text);
  addRow(label, line);
  return line;
}

QComboBox* FormDialog::addChoice(const QString& label, const QStringList& choices) {
  auto* choice = new QComboBox;
  choice->addItems(choices);
  choice->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
  choice->setMaxVisibleItems(16);
  addRow(label, choice);
  return choice;
}

QLabel* FormDialog::addHint(const QString& text) {
  QLabel* hint = plainLabel(text, TextRole::Muted);
  form_->addRow(hint);
  return hint;
}

void FormDialog::setRowVisible(QWidget* field, bool visible) { form_->setRowVisible(field, visible); }

void FormDialog::open() {
  // Otherwise the button would get the focus, having been made before the fields.
  if (auto* first = findChild<QLineEdit*>(); first && !focusWidget()) first->setFocus();
  QDialog::open();
}

void FormDialog::resizeEvent(QResizeEvent* event) {
  QDialog::resizeEvent(event);
  const int overhang = frameGeometry().bottom() - screen()->availableGeometry().bottom();
  if (isVisible() && overhang > 0) move(x(), y() - overhang);
}

void FormDialog::showProblem(const Error& error) {
  problem_->setText(qs(error.message).left(longestText));
  problem_->show();
}

void FormDialog::clearProblem() { problem_->hide(); }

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

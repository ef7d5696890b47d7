#include "app/widgets/feeds/values_dialog.h"

#include <QBoxLayout>
#include <QClipboard>
#include <QGuiApplication>
#include <QKeyEvent>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>

#include <algorithm>

#include "app/style/text.h"
#include "app/widgets/viewer/slice_bar.h"
#include "app/widgets/viewer/slice_table.h"
#include "core/base/text.h"
#include "core/feeds/input_type.h"
#include "core/feeds/json_feed.h"
#include "core/tensor/exact.h"
#include "core/tensor/files/csv.h"
#include "core/tensor/transpose.h"

namespace onnxscope {
namespace {

// Reshaping and pasting happen on the window's thread.
constexpr int64_t mostValues = 4'000'000;

void copyElement(const Tensor& from, int64_t source, Tensor& to, int64_t target) {
  const size_t size = elementBytes(from.type());
  if (from.type() == ElementType::String) to.mutableAs<std::string>()[target] = from.as<std::string>()[source];
  std::ranges::copy(from.bytes().subspan(source * size, size), to.mutableBytes().subspan(target * size).begin());
}

// Each value keeps its place, counted from the last axis, and new places are zero.
Result<Tensor> resized(const Tensor& old, const Dims& dims) {
  if (elementCount(dims) > mostValues)
    return fail("the table holds up to {}; load a file instead", counted(mostValues, "value"));
  if (elementCount(dims) == old.count() && dims.size() != old.dims().size()) return old.reshaped(dims);
  auto result = Tensor::zeros(old.type(), dims);
  for (int64_t i = 0; result && i < old.count(); ++i) {
    int64_t rest = i;
    int64_t target = 0;
    int64_t stride = 1;
    for (int64_t back = 1; back <= std::min(std::ssize(dims), std::ssize(old.dims())) && target >= 0; ++back) {
      const int64_t at = rest % old.dims().end()[-back];
      rest /= old.dims().end()[-back];
      target = at < dims.end()[-back] ? target + at * stride : -1;
      stride *= dims.end()[-back];
    }
    if (target >= 0 && rest == 0 && target < result->count()) copyElement(old, i, *result, target);
  }
  return result;
}

}  // namespace

ValuesDialog::ValuesDialog(ModelPtr model, ValueId input, const Tensor& initial, QWidget* parent)
    : FeedDialog(std::move(model), input, parent),
      shape_(new QLineEdit),
      sliceBar_(new SliceBar),
      table_(new SliceTable) {
  setWindowTitle(tr("Type Values"));
  shape_->setAccessibleName(tr("Shape"));
  shape_->setMaximumWidth(160);
  table_->setEditable(true);
  table_->installEventFilter(this);
  auto* pasteButton = new QPushButton(tr("Paste"));
  pasteButton->setAutoDefault(false);

  auto* controls = new QHBoxLayout;
  controls->addWidget(new QLabel(tr("Shape")));
  controls->addWidget(shape_);
  controls->addSpacing(8);
  controls->addWidget(sliceBar_, 1);
  controls->addStretch();
  controls->addWidget(pasteButton);
  auto* body = new QVBoxLayout;
  body->setSpacing(8);
  body->addLayout(controls);
  body->addWidget(table_, 1);
  body->addWidget(
      plainLabel(tr("Type in a cell, or paste cells from a spreadsheet or a list from Python. What is pasted "
                    "on the first cell replaces the table, and sets its shape."),
                 TextRole::Muted));
  setBody(body);
  resize(660, 460);

  connect(shape_, &QLineEdit::editingFinished, this, &ValuesDialog::applyShape);
  connect(pasteButton, &QPushButton::clicked, this, &ValuesDialog::paste);
  connect(sliceBar_, &SliceBar::changed, this, [this] { table_->setSlice(sliceBar_->slice()); });
  connect(table_, &SliceTable::edited, this,
          [this](const QString& error) { error.isEmpty() ? showShape(values_.dims()) : showError(error, false); });
  setValues(initial.clone());
  if (values_.count() > 0) table_->selectElement(0);
  table_->setFocus();
}

bool ValuesDialog::eventFilter(QObject* watched, QEvent* event) {
  if (event->type() != QEvent::KeyPress || !static_cast<QKeyEvent*>(event)->matches(QKeySequence::Paste)) {
    return FeedDialog::eventFilter(watched, event);
  }
  paste();
  return true;
}

// Enter ends a cell or the shape, and must not close the dialog as well.
void ValuesDialog::keyPressEvent(QKeyEvent* event) {
  if (event->key() != Qt::Key_Return && event->key() != Qt::Key_Enter) FeedDialog::keyPressEvent(event);
}

void ValuesDialog::setValues(Tensor values) {
  values_ = std::move(values);
  shape_->setText(qs(compactDimsText(values_.dims())));
  sliceBar_->setTensor(values_);
  sliceBar_->setVisible(values_.rank() > 2 && sliceBar_->offersChoice());
  table_->setSlice(sliceBar_->slice());
  showShape(values_.dims());
}

void ValuesDialog::applyShape() {
  const auto dims = parseDims(shape_->text().toStdString());
  if (dims == values_.dims()) return showShape(values_.dims());
  const auto values = dims.and_then([this](const Dims& wanted) { return resized(values_, wanted); });
  values ? setValues(*values) : showError(qs(values.error().message), true);
}

void ValuesDialog::paste() {
  const auto block = parsePasted(QGuiApplication::clipboard()->text());
  if (!block) return showError(tr("Nothing was pasted: %1").arg(qs(block.error().message)), false);
  const bool isWhole = values_.count() == 0 || (table_->currentElement() <= 0 && block->count() > 1);
  if (isWhole) return setValues(block->rank() == 2 ? shapedLike(*block, fedType(*model_, input_)) : *block);
  if (!pasteAtCursor(*block))
    return showError(
        tr("Nothing was pasted: %1 values do not fit from this cell on").arg(qs(compactDimsText(block->dims()))),
        false);
  table_->viewport()->update();
  showShape(values_.dims());
}

Result<Tensor> ValuesDialog::parsePasted(const QString& text) const {
  if (text.size() > 8 * mostValues) return fail("it is too long; load it from a file");
  if (!text.trimmed().startsWith('[')) {
    return CsvCells::parse(text.toStdString()).and_then([this](const CsvCells& cells) {
      return csvTable(cells, values_.type());
    });
  }
  QString json = text;
  if (values_.type() != ElementType::String)
    json = json.toLower().replace("nan", "NaN").replace("infinity", "inf").replace("inf", "Infinity");
  return parseJsonTensor(json.toStdString(), values_.type());
}

bool ValuesDialog::pasteAtCursor(const Tensor& block) {
  const Slice& slice = sliceBar_->slice();
  const Dims cursor = positionOf(std::max<int64_t>(table_->currentElement(), 0), values_.dims());
  const int64_t top = slice.rowAxis == Slice::noAxis ? 0 : cursor[slice.rowAxis];
  const int64_t left = slice.columnAxis == Slice::noAxis ? 0 : cursor[slice.columnAxis];
  const int64_t width = slice.rowAxis == Slice::noAxis || block.rank() == 0 ? block.count() : block.dims().back();
  if (block.count() == 0 || left + width > slice.columns() || top + block.count() / width > slice.rows()) return false;
  for (int64_t i = 0; i < block.count(); ++i)
    copyElement(block, i, values_, slice.index(top + i / width, left + i % width));
  return true;
}

}  // namespace onnxscope

#include "moc_values_dialog.cpp"

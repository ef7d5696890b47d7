#include "app/widgets/viewer/slice_bar.h"

#include <QHBoxLayout>
#include <QLabel>
#include <QMenu>
#include <QSpinBox>
#include <QToolButton>

#include <algorithm>

#include "app/style/actions.h"
#include "app/style/text.h"
#include "app/style/theme.h"
#include "app/widgets/viewer/slice_table.h"
#include "core/tensor/transpose.h"

namespace onnxscope {
namespace {

QLabel* punctuation(const QString& text) {
  QLabel* label = plainLabel(text, TextRole::Muted);
  label->setWordWrap(false);
  label->setTextInteractionFlags(Qt::NoTextInteraction);
  return label;
}

}  // namespace

SliceBar::SliceBar(QWidget* parent) : QScrollArea(parent) {
  setAccessibleName(tr("Slice"));
  setFrameShape(NoFrame);
  setFocusPolicy(Qt::NoFocus);
  setWidgetResizable(true);
  setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  setFixedHeight(28);
}

void SliceBar::setTensor(const Tensor& tensor) {
  if (widget() && tensor.dims() == slice_.tensor.dims()) {
    slice_.tensor = tensor;
    return;
  }
  slice_ = Slice::of(tensor);
  rebuild();
}

void SliceBar::setMode(bool paged, int wholeAxes) {
  if (paged == paged_ && wholeAxes == wholeAxes_) return;
  paged_ = paged;
  wholeAxes_ = wholeAxes;
  rebuild();
}

void SliceBar::reveal(int64_t index) {
  slice_.position = positionOf(index, slice_.tensor.dims());
  for (int axis = 0; axis < slice_.tensor.rank(); ++axis) {
    if (slice_.shows(axis)) slice_.position[axis] -= slice_.position[axis] % SliceTable::pageLength;
  }
  rebuild();
  emit changed();
}

void SliceBar::rebuild() {
  // One of the old controls may be what is calling.
  if (QWidget* old = takeWidget()) old->deleteLater();
  auto* row = new QWidget;
  row->setProperty("role", "surface");
  auto* layout = new QHBoxLayout(row);
  layout->setContentsMargins({});
  layout->setSpacing(3);
  offersChoice_ = false;
  layout->addWidget(punctuation("["));
  for (int axis = 0; axis < slice_.tensor.rank(); ++axis) {
    if (axis > 0) layout->addWidget(punctuation(","));
    layout->addWidget(controlFor(axis));
  }
  layout->addWidget(punctuation("]"));
  if (Slice::of(slice_.tensor).rowAxis != Slice::noAxis && slice_.count() > 0 && wholeAxes_ == 0) {
    offersChoice_ = true;
    layout->addWidget(axesButton());
  }
  layout->addStretch();
  setWidget(row);
}

QWidget* SliceBar::controlFor(int axis) {
  const int64_t size = slice_.tensor.dims()[axis];
  const bool isWhole = axis >= slice_.tensor.rank() - wholeAxes_ || (wholeAxes_ == 0 && slice_.shows(axis));
  const bool hasPages = isWhole && paged_ && size > SliceTable::pageLength;
  if (isWhole ? !hasPages : size <= 1) return punctuation(isWhole ? ":" : "0");

  offersChoice_ = true;
  auto* box = new QSpinBox;
  // A spin box counts in int, which a page number always fits.
  const int64_t step = hasPages ? SliceTable::pageLength : 1;
  box->setRange(0, static_cast<int>(std::min<int64_t>((size - 1) / step, INT_MAX)));
  box->setValue(static_cast<int>(slice_.position[axis] / step));
  if (hasPages) box->setPrefix(tr("page "));
  box->setKeyboardTracking(false);
  box->setStyleSheet("QSpinBox { padding: 1px 0 1px 3px; }");
  box->setAccessibleName((hasPages ? tr("Page of axis %1") : tr("Index on axis %1")).arg(axis));
  box->setToolTip(hasPages ? tr("Axis %1 has %L2 entries, shown %L3 to a page").arg(axis).arg(size).arg(step)
                           : tr("Axis %1, from 0 to %2").arg(axis).arg(size - 1));
  box->setFixedWidth(box->fontMetrics().horizontalAdvance(box->prefix() + QString::number(box->maximum())) + 32);
  connect(box, &QSpinBox::valueChanged, this, [this, axis, step](int value) {
    slice_.position[axis] = value * step;
    emit changed();
  });
  return box;
}

QWidget* SliceBar::axesButton() {
  auto* button = new QToolButton;
  button->setText(tr("Axes"));
  button->setIcon(icon("chevron-down"));
  button->setIconSize({10, 10});
  button->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
  button->setLayoutDirection(Qt::RightToLeft);
  button->setToolTip(tr("Choose the axes of the rows and the columns"));
  button->setAccessibleName(tr("Axes"));
  button->setPopupMode(QToolButton::InstantPopup);
  auto* menu = new QMenu(button);
  menu->setLayoutDirection(Qt::LeftToRight);
  const auto offer = [&](const QString& text, int Slice::* role, int axis) {
    const QString id = role == &Slice::rowAxis ? "tensor.rows-%1" : "tensor.columns-%1";
    QAction* action = withId(id.arg(axis), menu->addAction(text));
    action->setCheckable(true);
    action->setChecked(slice_.*role == axis);
    connect(action, &QAction::triggered, this, [this, role, axis] { showAxis(role, axis); }, Qt::QueuedConnection);
  };
  for (const auto& [text, role] : {std::pair(tr("Rows along axis %1 (%L2)"), &Slice::rowAxis),
                                   std::pair(tr("Columns along axis %1 (%L2)"), &Slice::columnAxis)}) {
    for (int axis = 0; axis < slice_.tensor.rank(); ++axis)
      offer(text.arg(axis).arg(slice_.tensor.dims()[axis]), role, axis);
    menu->addSeparator();
  }
  offer(tr("The columns' axis alone"), &Slice::rowAxis, Slice::noAxis);
  button->setMenu(menu);
  return button;
}

void SliceBar::showAxis(int Slice::* role, int axis) {
  if (axis >= slice_.tensor.rank()) return;
  if (slice_.shows(axis) && slice_.*role != axis) std::swap(slice_.rowAxis, slice_.columnAxis);
  slice_.*role = axis;
  if (slice_.columnAxis == Slice::noAxis) std::swap(slice_.rowAxis, slice_.columnAxis);
  if (axis != Slice::noAxis) slice_.position[axis] = 0;
  rebuild();
  emit changed();
}

}  // namespace onnxscope

#include "moc_slice_bar.cpp"

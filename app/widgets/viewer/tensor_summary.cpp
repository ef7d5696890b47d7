#include "app/widgets/viewer/tensor_summary.h"

#include <QGridLayout>
#include <QLabel>

#include <cmath>

#include "app/style/text.h"
#include "app/widgets/viewer/slice_table.h"
#include "core/base/text.h"

namespace onnxscope {

TensorSummary::TensorSummary(QWidget* parent) : QWidget(parent) {
  const std::array<QString, FigureCount> names{tr("min"), tr("max"), tr("mean"),  tr("std"),
                                               tr("NaN"), tr("Inf"), tr("zeros"), tr("size")};
  auto* grid = new QGridLayout(this);
  grid->setContentsMargins({});
  grid->setHorizontalSpacing(8);
  grid->setVerticalSpacing(2);
  for (int figure = 0; figure < FigureCount; ++figure) {
    names_[figure] = plainLabel(names[figure], TextRole::Muted);
    values_[figure] = plainLabel({});
    values_[figure]->setAccessibleName(names[figure]);
    for (QLabel* label : {names_[figure], values_[figure]}) label->setWordWrap(false);
  }
  fit({});
}

void TensorSummary::setStatistics(const Tensor& tensor, const std::optional<Statistics>& statistics) {
  const Statistics found = statistics.value_or(Statistics());
  const auto set = [&](Figure figure, const QString& text, const QString& tip, bool alarming = false) {
    values_[figure]->setText(statistics ? text : "…");
    values_[figure]->setToolTip(statistics ? tip : QString());
    setTextRole(values_[figure], alarming ? TextRole::Failure : TextRole::Body);
  };
  for (const auto& [figure, value] :
       {std::pair(Min, found.min), {Max, found.max}, {Mean, found.mean}, {Deviation, found.deviation}}) {
    set(figure, found.finite ? briefNumber(value) : "–",
        found.finite ? tr("%1, of the finite values").arg(value, 0, 'g', 16) : QString());
  }
  const auto number = [](int64_t count) { return QLocale(QLocale::English).toString(qlonglong{count}); };
  const int64_t infinities = found.positiveInfinities + found.negativeInfinities;
  const double zeroShare =
      100.0 * static_cast<double>(found.zeros) / static_cast<double>(std::max<int64_t>(tensor.count(), 1));
  set(Nans, number(found.nans), {}, found.nans > 0);
  set(Infinities, number(infinities),
      tr("%1 positive, %2 negative").arg(number(found.positiveInfinities), number(found.negativeInfinities)),
      infinities > 0);
  set(Zeros, zeroShare < 0.1 ? number(found.zeros) : QString("%1%").arg(std::floor(zeroShare * 10) / 10),
      qs(counted(found.zeros, "zero")));
  values_[Size]->setText(qs(byteSizeText((tensor.count() * bitWidth(tensor.type()) + 7) / 8)));
  values_[Size]->setToolTip(qs(counted(tensor.count(), "value")));
}

void TensorSummary::fit(QSize room) {
  const int perRow = room.width() >= 500 ? 6 : 2;
  const int rows = room.height() / (fontMetrics().height() + 2);
  auto* grid = static_cast<QGridLayout*>(layout());
  for (int figure = 0; figure < FigureCount; ++figure) {
    const bool isShown =
        figure >= Zeros ? perRow == 2 && rows >= 4 : perRow > 2 || rows >= 3 || (figure != Mean && figure != Deviation);
    int column = figure % perRow * 2;
    for (QLabel* label : {names_[figure], values_[figure]}) {
      grid->removeWidget(label);
      grid->addWidget(label, figure / perRow, column++);
      label->setVisible(isShown);
    }
    grid->setColumnStretch(figure * 2 + 1, figure < perRow ? 1 : 0);
  }
}

}  // namespace onnxscope

#include "moc_tensor_summary.cpp"

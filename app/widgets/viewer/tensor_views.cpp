#include "app/widgets/viewer/tensor_views.h"

#include <QBoxLayout>
#include <QCheckBox>
#include <QLabel>
#include <QStackedWidget>
#include <QTabBar>

#include "app/style/text.h"
#include "app/widgets/plot.h"
#include "app/widgets/viewer/picture.h"
#include "app/widgets/viewer/slice_bar.h"
#include "app/widgets/viewer/slice_table.h"
#include "core/base/text.h"
#include "core/tensor/overview.h"
#include "core/tensor/transpose.h"

namespace onnxscope {
namespace {

constexpr int mostBins = 80;
constexpr int mostRuns = 1000;

int64_t indexInTensor(const Slice& slice, const Sample& sample) {
  return slice.index(sample.element / slice.columns(), sample.element % slice.columns());
}

QString binText(const Histogram& histogram, int bin, bool isFloat) {
  const double inset = isFloat ? 0 : 0.5;
  const QString from = briefNumber(histogram.start + bin * histogram.binWidth + inset);
  const QString to = briefNumber(histogram.start + (bin + 1) * histogram.binWidth - inset);
  const QString count = qs(counted(histogram.counts[bin], "value"));
  return from == to ? TensorViews::tr("%1 of %2").arg(count, from)
                    : TensorViews::tr("%1 from %2 to %3").arg(count, from, to);
}

}  // namespace

TensorViews::TensorViews(QWidget* parent)
    : QWidget(parent),
      controls_(new QBoxLayout(QBoxLayout::LeftToRight)),
      tabs_(new QTabBar),
      sliceBar_(new SliceBar),
      logarithmic_(new QCheckBox(tr("Logarithmic counts"))),
      pages_(new QStackedWidget),
      table_(new SliceTable),
      picture_(new Picture),
      notice_(plainLabel({}, TextRole::Muted)) {
  for (const QString& title : {tr("Table"), tr("Histogram"), tr("Line"), tr("Heat map"), tr("Image")})
    tabs_->addTab(title);
  tabs_->setAccessibleName(tr("View"));
  tabs_->setExpanding(false);
  tabs_->setUsesScrollButtons(false);
  tabs_->setStyleSheet("QTabBar::tab { padding: 5px 6px; font-size: 12px; }");
  logarithmic_->setFixedHeight(28);
  picture_->setAccessibleName(tr("Image"));
  notice_->setAlignment(Qt::AlignCenter);
  for (QWidget* page : std::initializer_list<QWidget*>{table_, picture_, notice_}) pages_->addWidget(page);

  controls_->addWidget(tabs_);
  controls_->addWidget(sliceBar_, 1);
  controls_->addWidget(logarithmic_, 1);
  controls_->addStretch();
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins({});
  layout->setSpacing(2);
  layout->addLayout(controls_);
  layout->addWidget(pages_, 1);

  connect(tabs_, &QTabBar::currentChanged, this, [this](int view) {
    wanted_ = static_cast<View>(view);
    refresh();
  });
  connect(sliceBar_, &SliceBar::changed, this, &TensorViews::refresh);
  connect(logarithmic_, &QCheckBox::toggled, this, &TensorViews::refresh);
}

void TensorViews::setTensor(const Tensor& tensor, Tensor keys) {
  keys_ = std::move(keys);
  statistics_.reset();
  sliceBar_->setTensor(tensor);
  const bool hasPlots = tensor.count() > 1 && tensor.type() != ElementType::String;
  const QSignalBlocker quiet(tabs_);
  tabs_->setTabVisible(Distribution, hasPlots);
  tabs_->setTabVisible(Line, hasPlots);
  tabs_->setTabVisible(HeatMap, hasPlots && Slice::of(tensor).rowAxis != Slice::noAxis);
  tabs_->setTabVisible(Image, imageAxes(tensor) > 0);
  tabs_->setCurrentIndex(tabs_->isTabVisible(wanted_) ? wanted_ : Table);
  tabs_->setVisible(hasPlots);
  // A plot of the tensor before must not stand under the name of this one.
  pages_->setCurrentWidget(notice_);
  refresh();
}

void TensorViews::setStatistics(const Statistics& statistics) {
  statistics_ = statistics;
  if (tabs_->currentIndex() == Distribution) refresh();
}

void TensorViews::revealElement(int64_t index) {
  tabs_->setCurrentIndex(Table);
  sliceBar_->reveal(index);
  table_->selectElement(index);
  table_->setFocus();
}

void TensorViews::resizeEvent(QResizeEvent*) {
  const bool oneRow = width() >= 480;
  controls_->setDirection(oneRow ? QBoxLayout::LeftToRight : QBoxLayout::TopToBottom);
  controls_->setSpacing(oneRow ? 16 : 2);
}

void TensorViews::refresh() {
  const auto view = static_cast<View>(tabs_->currentIndex());
  const Slice& slice = sliceBar_->slice();
  sliceBar_->setMode(view == Table, view == Image ? imageAxes(slice.tensor) : 0);
  sliceBar_->setVisible(view != Distribution && sliceBar_->offersChoice());
  logarithmic_->setVisible(view == Distribution);
  table_->setSlice(slice, keys_);
  plotting_.cancel();
  notice_->setText(slice.count() == 0 ? tr("It has no values, since an axis has size 0.") : tr("Computing…"));
  if (view != Table) return showPlot(view);
  pages_->setCurrentWidget(slice.count() == 0 ? static_cast<QWidget*>(notice_) : table_);
}

void TensorViews::showPlot(View view) {
  const Slice& slice = sliceBar_->slice();
  const bool wasShown = pages_->currentWidget()->accessibleName() == tabs_->tabText(view);
  if (!wasShown) pages_->setCurrentWidget(notice_);
  if (view == Distribution && !statistics_) return;
  if (view == Distribution && statistics_->finite == 0) return notice_->setText(tr("No value is finite."));
  const ViewWork work = view == Distribution ? histogramWork()
                        : view == Line       ? lineWork()
                        : view == HeatMap    ? heatMapWork()
                                             : imageWork();
  startViewWork(plotting_, view == Line || view == HeatMap ? slice.count() : slice.tensor.count(), work);
}

// Made when first needed, since most tensors are only ever seen as a table.
Plot& TensorViews::plot() {
  if (!plot_) {
    plot_ = new Plot;
    pages_->addWidget(plot_);
    connect(plot_, &Plot::pointClicked, this, [this](int point) {
      if (point < std::ssize(plotted_)) revealElement(plotted_[point]);
    });
  }
  plot_->setAccessibleName(tabs_->tabText(tabs_->currentIndex()));
  plot_->setLogarithmic(tabs_->currentIndex() == Distribution && logarithmic_->isChecked());
  pages_->setCurrentWidget(plot_);
  return *plot_;
}

std::function<QString(int)> TensorViews::describeElements(std::vector<int64_t> elements) {
  plotted_ = std::move(elements);
  return [this](int point) {
    const Tensor& tensor = sliceBar_->slice().tensor;
    return qs(dimsText(positionOf(plotted_[point], tensor.dims())) + " = " + tensor.text(plotted_[point]));
  };
}

ViewWork TensorViews::histogramWork() {
  return [this, tensor = sliceBar_->slice().tensor, statistics = *statistics_] {
    const Histogram histogram = histogramOf(tensor, statistics, mostBins);
    Plot::Series bars;
    for (const int64_t count : histogram.counts) {
      bars.x.push_back(histogram.start + (static_cast<double>(bars.y.size()) + 0.5) * histogram.binWidth);
      bars.y.push_back(static_cast<double>(count));
    }
    return [this, histogram, bars, isFloat = isFloating(tensor.type()) && statistics.min < statistics.max] {
      plotted_.clear();
      plot().setBars(bars, histogram.binWidth, [=](int bin) { return binText(histogram, bin, isFloat); });
    };
  };
}

ViewWork TensorViews::lineWork() {
  return [this, slice = sliceBar_->slice()] {
    Plot::Series line;
    std::vector<int64_t> elements;
    for (const Sample& sample : envelopeOf(slice, mostRuns)) {
      line.x.push_back(static_cast<double>(sample.element));
      line.y.push_back(sample.value);
      elements.push_back(indexInTensor(slice, sample));
    }
    return [this, line, elements] { plot().setLines({line}, describeElements(elements)); };
  };
}

ViewWork TensorViews::heatMapWork() {
  // With no more cells than pixels, so that scaling drops none.
  const QSize room = (pages_->size() - QSize(110, 30)).expandedTo({64, 32}).boundedTo({1024, 512});
  return [this, slice = sliceBar_->slice(), room] {
    const Grid grid = gridOf(slice, room.height(), room.width());
    Plot::HeatMap map{.rows = grid.rows,
                      .columns = grid.columns,
                      .extent = {static_cast<double>(slice.columns()), static_cast<double>(slice.rows())}};
    std::vector<int64_t> elements;
    for (const Sample& sample : grid.cells) {
      map.values.push_back(sample.value);
      elements.push_back(indexInTensor(slice, sample));
    }
    return [this, map, elements] { plot().setHeatMap(map, describeElements(elements)); };
  };
}

ViewWork TensorViews::imageWork() {
  return [this, slice = sliceBar_->slice()] {
    return [this, shown = imageAt(slice.tensor, slice.position)] {
      picture_->setImage(shown.image, shown.caption);
      pages_->setCurrentWidget(picture_);
    };
  };
}

}  // namespace onnxscope

#include "moc_tensor_views.cpp"

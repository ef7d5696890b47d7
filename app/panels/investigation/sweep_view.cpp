#include "app/panels/investigation/sweep_view.h"

#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QVBoxLayout>

#include <algorithm>

#include "app/document/document.h"
#include "app/document/job_list.h"
#include "app/style/text.h"
#include "app/widgets/plot.h"
#include "core/base/text.h"
#include "core/layout/structure.h"

namespace onnxscope {
namespace {

const QString sweeping = "Sweeping";

}  // namespace

SweepView::SweepView(Document& document, AnalysisPtr analysis)
    : document_(document),
      analysis_(std::move(analysis)),
      symbol_(new QComboBox),
      sizes_(new QLineEdit),
      start_(new QPushButton("Sweep")),
      plot_(new Plot),
      note_(plainLabel("A sweep times the model at several sizes of one symbol.", TextRole::Muted)) {
  symbol_->setAccessibleName("Symbol to sweep");
  symbol_->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
  symbol_->setMinimumContentsLength(5);
  for (const Symbol& symbol : analysis_->symbolic->symbols()) {
    if (symbol.axes.empty()) continue;
    symbol_->addItem(qs(printable(document.structure()->names.name(symbol.identifier))), qs(symbol.identifier));
    // A length tells more than the batch does.
    if (symbol.axes.front().index > 0 && chosenSymbol().axes.front().index == 0)
      symbol_->setCurrentIndex(symbol_->count() - 1);
  }
  sizes_->setAccessibleName("Sizes to sweep");
  start_->setFixedWidth(start_->fontMetrics().horizontalAdvance("Cancel") + 30);
  plot_->setAccessibleName("Plot of the sweep");
  plot_->hide();
  note_->setAlignment(Qt::AlignCenter);
  note_->setMinimumWidth(1);

  auto* bar = new QHBoxLayout;
  bar->setSpacing(4);
  bar->addWidget(symbol_);
  bar->addWidget(sizes_, 1);
  bar->addWidget(start_);
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins(8, 6, 8, 2);
  layout->setSpacing(2);
  layout->addLayout(bar);
  layout->addWidget(plot_, 100);
  layout->addWidget(note_, 1);

  suggestSizes();
  connect(symbol_, &QComboBox::currentIndexChanged, this, &SweepView::suggestSizes);
  connect(start_, &QPushButton::clicked, this, &SweepView::startOrCancel);
  connect(sizes_, &QLineEdit::returnPressed, this, &SweepView::startOrCancel);
  connect(&document.jobs(), &JobList::changed, this,
          [this] { start_->setText(document_.jobs().isRunning(sweeping) ? "Cancel" : "Sweep"); });
}

SweepView::~SweepView() { document_.jobs().cancel(sweeping); }

bool SweepView::hasSymbols(const Analysis& analysis) {
  return std::ranges::any_of(analysis.symbolic->symbols(), [](const Symbol& symbol) { return !symbol.axes.empty(); });
}

const Symbol& SweepView::chosenSymbol() const {
  return *analysis_->symbolic->findSymbol(symbol_->currentData().toString().toStdString());
}

void SweepView::suggestSizes() {
  QStringList sizes;
  for (const int64_t size : usualSweepSizes(*analysis_, chosenSymbol())) sizes << QString::number(size);
  sizes_->setText(sizes.join(", "));
  sizes_->setCursorPosition(0);
}

void SweepView::showNote(const QString& text) {
  constexpr int longest = 160;
  note_->setText(text.size() > longest ? text.left(longest) + "…" : text);
  note_->setToolTip(plainToolTip(text));
  note_->setVisible(!text.isEmpty());
}

void SweepView::startOrCancel() {
  if (document_.jobs().isRunning(sweeping)) return document_.jobs().cancel(sweeping);
  const auto sizes = parseSweepSizes(sizes_->text().toStdString());
  if (!sizes) return showNote("Not swept: " + qs(printable(sizes.error().message)) + ".");
  document_.jobs().start<Sweep>(
      sweeping, this,
      [worker = document_.worker(), analysis = analysis_, config = document_.providerConfig(), symbol = chosenSymbol(),
       sizes = *sizes](const Progress& progress) {
        return sweep(*worker, *analysis, config, symbol, sizes, 0, progress);
      },
      [this](const Result<Sweep>& result) {
        if (!result) return showNote(qs(printable(result.error().message)));
        showSweep(*result);
      });
}

void SweepView::showSweep(const Sweep& sweep) {
  Plot::Series median{.name = "median"};
  Plot::Series tail{.name = "95th percentile", .colour = &Theme::muted, .dashed = true};
  QStringList descriptions;
  std::vector<std::string> skipped;
  std::string problem;
  for (const SweepPoint& point : sweep.points) {
    if (point.timing.runs == 0) {
      skipped.push_back(std::to_string(point.size));
      if (problem.empty()) problem = point.problem;
      continue;
    }
    median.x.push_back(static_cast<double>(point.size));
    median.y.push_back(point.timing.median * 1e3);
    tail.y.push_back(point.timing.percentile95 * 1e3);
    descriptions << qs(fmt::format("{} = {}\n{}", sweep.symbol, point.size, point.timing.summary()));
  }
  tail.x = median.x;
  plot_->setVisible(!descriptions.isEmpty());
  plot_->setLines({std::move(median), std::move(tail)}, [descriptions](int point) { return descriptions[point]; });
  plot_->setAxisTitles(qs(sweep.symbol), "ms");
  showNote(skipped.empty() ? QString() : qs(printable("Not timed at " + listed(skipped) + ": " + problem)));
}

}  // namespace onnxscope

#include "app/canvas/model_summary.h"

#include <QFileInfo>
#include <QGridLayout>
#include <QLabel>
#include <QPainter>

#include <set>

#include "app/canvas/painting/colours.h"
#include "app/style/text.h"
#include "core/base/text.h"
#include "core/layout/summary.h"
#include "core/ops/ops.h"

namespace onnxscope {
namespace {

using layout::roundedCount;

constexpr size_t mostOperators = 60;
constexpr size_t mostEntries = 24;
constexpr size_t longestText = 600;

std::string shortened(std::string_view text) {
  return printable(text.substr(0, longestText)) + (text.size() > longestText ? "…" : "");
}

std::string bytesText(double bytes) { return byteSizeText(static_cast<int64_t>(std::min(bytes, 9e18))); }

// One bar for each operator, in the colour that it has on the canvas.
class OperatorBars : public QWidget {
 public:
  explicit OperatorBars(std::vector<std::pair<std::string, int>> counts) : counts_(std::move(counts)) {
    std::vector<std::string> spoken;
    for (const auto& [name, count] : counts_) spoken.push_back(fmt::format("{} {}", layout::cardText(name), count));
    setAccessibleName("Operator counts");
    setAccessibleDescription(qs(joined(spoken)));
    setFixedHeight(rowHeight * static_cast<int>(counts_.size()));
  }

 protected:
  void paintEvent(QPaintEvent*) override {
    const canvas::Colours colours(currentTheme());
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    const int numberWidth = fontMetrics().horizontalAdvance(QString("0%L1").arg(counts_.front().second)) + 8;
    QRect row(0, 0, width(), rowHeight);
    for (const auto& [name, count] : counts_) {
      const double length =
          std::max(3.0, (width() - numberWidth) * static_cast<double>(count) / counts_.front().second);
      const canvas::Colours::Card& card = colours.of(ops::categoryOf(name));
      painter.setPen(Qt::NoPen);
      painter.setBrush(canvas::mixed(card.header, card.border, 0.2));
      painter.drawRoundedRect(QRectF(0, row.top() + 1, length, rowHeight - 2), 3, 3);
      painter.setPen(colours.theme.text);
      painter.drawText(row.adjusted(6, 0, 0, 0), Qt::AlignVCenter,
                       fontMetrics().elidedText(qs(layout::cardText(name)), Qt::ElideRight, width() - numberWidth - 6));
      painter.setPen(colours.theme.muted);
      painter.drawText(row, Qt::AlignVCenter | Qt::AlignRight, QString("%L1").arg(count));
      row.translate(0, rowHeight);
    }
  }

 private:
  static constexpr int rowHeight = 21;

  std::vector<std::pair<std::string, int>> counts_;
};

// Headings, and pairs of a name and a value.
class Page : public QWidget {
 public:
  Page() : grid_(new QGridLayout(this)) {
    grid_->setContentsMargins({});
    grid_->setHorizontalSpacing(12);
    grid_->setVerticalSpacing(5);
    grid_->setColumnStretch(1, 1);
  }

  void addWide(QWidget* widget) { grid_->addWidget(widget, grid_->rowCount(), 0, 1, 2); }
  void addText(std::string_view text, TextRole role) { addWide(label(text, role)); }

  void addHeading(std::string_view text) {
    QLabel* heading = label(text, TextRole::Heading);
    heading->setContentsMargins(0, 10, 0, 0);
    addWide(heading);
  }

  void addPair(const char* name, std::string_view value) {
    if (value.empty()) return;
    const int row = grid_->rowCount();
    QLabel* key = plainLabel(name, TextRole::Muted);
    key->setWordWrap(false);
    grid_->addWidget(key, row, 0, Qt::AlignTop);
    grid_->addWidget(label(value, TextRole::Body), row, 1);
  }

 private:
  // A long word must not widen the panel.
  static QLabel* label(std::string_view text, TextRole role) {
    QLabel* result = plainLabel(qs(text), role);
    QSizePolicy policy = result->sizePolicy();
    policy.setHorizontalPolicy(QSizePolicy::Ignored);
    result->setSizePolicy(policy);
    return result;
  }

  QGridLayout* grid_;
};

void addSize(Page& page, const Model& model, const layout::Summary& summary) {
  page.addPair("Nodes", QString("%L1").arg(model.allNodes().size()).toStdString());
  std::multimap<double, ElementType, std::greater<>> mostFirst;
  for (const auto& [type, count] : summary.parametersByType) mostFirst.emplace(count, type);
  std::vector<std::string> types;
  for (const auto& [count, type] : mostFirst) types.push_back(roundedCount(count) + " " + std::string(typeName(type)));
  page.addPair("Parameters", types.size() == 1 ? types.front() : roundedCount(summary.parameters));
  if (types.size() > 1) page.addPair("", joined(types, "\n"));
  page.addPair("Weights", bytesText(summary.bytes) + " in " + counted(summary.weights, "tensor"));
  if (summary.externalBytes > 0) page.addPair("", bytesText(summary.externalBytes) + " in external files");
  if (!model.functions().empty()) page.addPair("Functions", std::to_string(model.functions().size()));
}

void addWork(Page& page, const layout::MultiplyAdds& work, const Shapes& shapes, const Sizes& sizes) {
  if (work.terms.empty() && work.uncountedNodes == 0) return;
  page.addHeading("Multiply-adds");
  std::vector<std::string> terms;
  std::set<std::string> symbols;
  for (const Expr& term : work.terms) {
    terms.push_back(shapes.shortText(term));
    for (std::string& symbol : term.symbols()) symbols.insert(std::move(symbol));
  }
  if (const std::optional<double> total = work.evaluate(sizes); total && !terms.empty()) {
    std::vector<std::string> given;
    for (const std::string& symbol : symbols) {
      if (sizes.contains(symbol)) given.push_back(fmt::format("{} = {}", symbol, sizes.at(symbol)));
    }
    page.addText(roundedCount(*total) + (given.empty() ? "" : " with " + shortened(joined(given))), TextRole::Body);
  }
  if (!symbols.empty()) {
    const std::string formula = joined(terms, " + ");
    page.addText(shortened(formula), TextRole::Code);
    for (const std::string& alias : layout::aliasesIn(shapes, formula)) page.addText(shortened(alias), TextRole::Muted);
  }
  if (work.uncountedNodes > 0) {
    page.addText(
        "Not counted: " + counted(work.uncountedNodes, "node") + " of unknown size, or in a subgraph or function.",
        TextRole::Muted);
  }
}

void addOrigin(Page& page, const ModelHeader& header) {
  page.addHeading("Format");
  std::vector<std::string> opsets;
  for (const Opset& opset : header.opsets) {
    if (opsets.size() == mostEntries) break;
    opsets.push_back(fmt::format("{} {}", opset.domain.empty() ? "ai.onnx" : shortened(opset.domain), opset.version));
  }
  page.addPair("Opsets", joined(opsets, "\n"));
  page.addPair("IR version", std::to_string(header.irVersion));
  page.addPair("Producer",
               header.producerName.empty() ? "" : shortened(header.producerName + " " + header.producerVersion));
  page.addPair("Domain", shortened(header.domain));
  page.addPair("Version", header.modelVersion == 0 ? "" : std::to_string(header.modelVersion));
  if (header.doc.empty() && header.metadata.empty()) return;
  page.addHeading("Metadata");
  if (!header.doc.empty()) page.addText(shortened(header.doc), TextRole::Body);
  for (size_t entry = 0; entry < std::min(header.metadata.size(), mostEntries); ++entry) {
    page.addText(shortened(header.metadata[entry].first), TextRole::Muted);
    page.addText(shortened(header.metadata[entry].second), TextRole::Body);
  }
  if (header.metadata.size() > mostEntries) {
    page.addText(fmt::format("and {} more", header.metadata.size() - mostEntries), TextRole::Muted);
  }
}

void addOperators(Page& page, std::vector<std::pair<std::string, int>> counts) {
  if (counts.empty()) return;
  page.addHeading("Operators");
  const size_t all = counts.size();
  counts.resize(std::min(all, mostOperators));
  page.addWide(new OperatorBars(std::move(counts)));
  if (all > mostOperators) page.addText(fmt::format("and {} more", all - mostOperators), TextRole::Muted);
}

}  // namespace

ModelSummary::ModelSummary(QWidget* parent) : QWidget(parent) {
  setAccessibleName("Model summary");
  auto* column = new QVBoxLayout(this);
  column->setContentsMargins({});
  column->addStretch();
}

void ModelSummary::setModel(ModelPtr model, ShapesPtr symbolic, Sizes sizes) {
  if (model == model_ && symbolic == shapes_ && sizes == sizes_) return;
  if (model != model_ || symbolic != shapes_) {
    summary_ = nullptr;
    counting_.cancel();
  }
  model_ = std::move(model);
  shapes_ = std::move(symbolic);
  sizes_ = std::move(sizes);
  isStale_ = true;
  if (isVisible()) refresh();
}

void ModelSummary::showEvent(QShowEvent*) { refresh(); }

void ModelSummary::refresh() {
  if (!std::exchange(isStale_, false)) return;
  if (!model_ || !shapes_)
    return showPage(plainLabel("A model's size and operators are summed up here.", TextRole::Muted));
  if (!summary_) return count();
  auto* page = new Page;
  const std::string file = QFileInfo(qs(model_->path())).fileName().toStdString();
  page->addText(file.empty() ? "Model" : shortened(file), TextRole::Title);
  addSize(*page, *model_, *summary_);
  addWork(*page, summary_->multiplyAdds, *shapes_, sizes_);
  addOrigin(*page, model_->header());
  addOperators(*page, summary_->operators);
  showPage(page);
}

void ModelSummary::count() {
  counting_.start<layout::Summary>(
      [model = model_, shapes = shapes_](const Progress&) { return layout::summarise(*model, *shapes); },
      [this](Result<layout::Summary> summary) {
        if (!summary) return showPage(plainLabel(qs(summary.error().message), TextRole::Muted));
        summary_ = std::make_shared<const layout::Summary>(std::move(*summary));
        isStale_ = true;
        refresh();
      });
}

void ModelSummary::showPage(QWidget* page) {
  delete std::exchange(page_, page);
  static_cast<QVBoxLayout*>(layout())->insertWidget(0, page);
  page->show();
}

}  // namespace onnxscope

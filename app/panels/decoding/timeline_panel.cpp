#include "app/panels/decoding/timeline_panel.h"

#include <QFileInfo>
#include <QHeaderView>
#include <QTreeView>

#include "app/document/document.h"
#include "app/panels/investigation/finding_page.h"
#include "app/panels/investigation/new_window.h"
#include "app/style/text.h"
#include "core/base/text.h"
#include "core/diagnose/wording.h"

namespace onnxscope {

class TimelinePanel::Page : public FindingPage {
 public:
  Page(Document& document, TimelinePanel& panel) : FindingPage(document, "Decoded text"), panel_(panel) {}

 private:
  static QString remark(const std::string& text) { return "<p class='muted'>" + html(printable(text)) + "</p>"; }

  // Line breaks stay, and other control characters show.
  static QString prose(const std::string& text) {
    QStringList lines = qs(text).split('\n');
    for (QString& line : lines) line = html(printable(line.toStdString()));
    return lines.join("<br>");
  }

  QString write() override {
    const QString again = link("Decode…", panel_.requests_.decodeAgain);
    if (!panel_.timeline_) return paragraph(panel_.status_.toStdString()) + linkRow({again});
    const Timeline& timeline = *panel_.timeline_;
    const bool isDone = timeline.ending != Timeline::Ending::NotYet;
    const QString status = timeline.hasError()          ? "error"
                           : !timeline.findings.empty() ? "warning"
                           : isDone                     ? "ok"
                                                        : "open";
    QString page = headline(status, timeline.summary());
    if (!panel_.status_.isEmpty()) page += paragraph(panel_.status_.toStdString());
    if (timeline.model != subject().model()) page += paragraph("The model has changed since.");
    for (const StepFinding& found : timeline.findings) page += findingText(timeline, found);
    page += newText(timeline) + linkRow(links(timeline) << again);
    if (timeline.forecast && timeline.ending != Timeline::Ending::Failure)
      page += remark(timeline.forecastText() + '.');
    for (const std::string& note : timeline.notes) page += remark(note);
    if (!timeline.generated.empty()) page += remark("Generated " + listed(timeline.generated) + '.');
    return page;
  }

  QString findingText(const Timeline& timeline, const StepFinding& found) {
    const Diagnostic& diagnostic = found.diagnostic;
    const std::string place = placeText(*found.model, diagnostic);
    const QString message = html(printable((place.empty() ? ": " : ", " + place + ": ") + diagnostic.message));
    if (timeline.find(found.step) != nullptr)
      return "<p>" + link(QString("Step %1").arg(found.step), [this, step = found.step] { panel_.chooseStep(step); }) +
             message + "</p>";
    // No step can show it on the canvas.
    QString text = "<p>" + QString(found.step == 0 ? "In the encoder" : "In the decoder") + message + "</p>";
    for (const std::string& detail : diagnostic.details) text += remark(detail);
    for (const Cause& cause : diagnostic.causes) text += remark("Because " + cause.message + '.');
    for (const std::string& advice : diagnostic.advice) text += remark("To mend it, " + advice + '.');
    return text;
  }

  QString newText(const Timeline& timeline) const {
    const size_t row = panel_.batchRow_;
    if (row >= timeline.newTexts.size()) return {};
    return "<p style='font-size: 15px; margin: 6px 0; white-space: pre-wrap'>" +
           styled("muted", prose(timeline.promptTexts[row])) + prose(timeline.newTexts[row]) + "</p>";
  }

  QStringList links(const Timeline& timeline) {
    QStringList links;
    const size_t rows = timeline.steps.empty() ? 0 : timeline.steps.front().ran.rows.size();
    if (rows > 1) {
      links << QString("Row %1 of %2 ").arg(panel_.batchRow_ + 1).arg(rows) +
                   link("Next", [this, rows] { panel_.showBatchRow((panel_.batchRow_ + 1) % rows); });
    }
    if (panel_.batchRow_ < timeline.newTexts.size())
      links << copyLink("Copy the Text", timeline.newTexts[panel_.batchRow_]);
    if (timeline.encoder) {
      links << link("Show the Encoder", [this, encoder = timeline.encoder, feeds = timeline.encoderFeeds] {
        openInNewWindow(subject(), QFileInfo(qs(encoder->path())).fileName(), encoder, feeds);
      });
    }
    return links;
  }

  TimelinePanel& panel_;
};

TimelinePanel::TimelinePanel(Document& document, Requests requests)
    : requests_(std::move(requests)),
      page_(new Page(document, *this)),
      model_(new TimelineModel(this)),
      table_(new QTreeView) {
  setAccessibleName("Timeline");
  table_->setAccessibleName("Steps");
  table_->setModel(model_);
  table_->setRootIsDecorated(false);
  table_->setUniformRowHeights(true);
  table_->setAllColumnsShowFocus(true);
  table_->header()->setStretchLastSection(false);
  table_->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
  table_->setHorizontalScrollMode(QAbstractItemView::ScrollPerPixel);
  table_->header()->setResizeContentsPrecision(100);
  addWidget(page_);
  addWidget(table_);
  setHandleWidth(1);
  setChildrenCollapsible(false);
  setSizes({3400, 6600});
  connect(table_->selectionModel(), &QItemSelectionModel::selectionChanged, this, [this] {
    if (chosenStep() > 0) requests_.showStep(chosenStep());
  });
  connect(&document, &Document::modelChanged, page_, &PageView::refresh);
}

void TimelinePanel::setTimeline(TimelinePtr timeline, const QString& status) {
  if (!timeline) batchRow_ = 0;
  timeline_ = std::move(timeline);
  status_ = status;
  showBatchRow(batchRow_);
  if (!timeline_ || chosenStep() > 0) return;
  if (timeline_->ending == Timeline::Ending::NotYet) return table_->scrollToBottom();
  table_->scrollToTop();
}

void TimelinePanel::showBatchRow(size_t row) {
  using enum TimelineModel::Column;
  batchRow_ = row;
  model_->setTimeline(timeline_, row);
  page_->refresh();
  table_->setVisible(model_->rowCount() > 0);
  if (!timeline_) return;
  const bool hasTokens = timeline_->loop.choosesTokens();
  table_->setColumnHidden(Problem, timeline_->findings.empty());
  table_->setColumnHidden(Cache, !timeline_->loop.has(decoding::Role::Cache));
  table_->setColumnHidden(OtherSide, timeline_->otherName.empty());
  for (const int column : {Chance, Others}) table_->setColumnHidden(column, !hasTokens);
}

int64_t TimelinePanel::chosenStep() const {
  const QModelIndexList rows = table_->selectionModel()->selectedRows();
  return rows.empty() ? 0 : timeline_->steps.at(rows.front().row()).number;
}

void TimelinePanel::chooseStep(int64_t step) {
  const TimelineStep* found = timeline_ ? timeline_->find(step) : nullptr;
  table_->clearSelection();
  if (found == nullptr) return;
  const QModelIndex index = model_->index(static_cast<int>(found - timeline_->steps.data()), 0);
  table_->setCurrentIndex(index);
  table_->scrollTo(index, QAbstractItemView::EnsureVisible);
}

}  // namespace onnxscope

#include "app/window/stepping/values_panel.h"

#include <QBoxLayout>
#include <QHeaderView>
#include <QLabel>
#include <QShowEvent>
#include <QSpinBox>
#include <QSplitter>
#include <QTreeWidget>

#include "app/document/document.h"
#include "app/panels/diagnostic_look.h"
#include "app/style/controls.h"
#include "app/widgets/tensor_viewer.h"
#include "app/window/stepping/step_session.h"
#include "app/window/stepping/value_fetcher.h"
#include "core/base/text.h"
#include "core/model/model.h"
#include "core/ops/boundary.h"

namespace onnxscope {
namespace {

using Reason = StepState::Reason;

enum Column { RoleColumn, NameColumn, ShapeColumn };
constexpr size_t mostRows = 2000;
constexpr int latestIteration = -1;
constexpr int flickerMilliseconds = 120;

std::string frameText(const Model& model, const StepFrame& frame) {
  const Node& node = model.node(frame.node);
  const std::string name = model.displayName(frame.node);
  if (node.is("If"))
    return fmt::format("{} branch of {}", node.graphAttribute("then_branch") == frame.graph ? "then" : "else", name);
  if (model.graph(frame.graph).function) return fmt::format("{}, called by {}", node.opType, name);
  return fmt::format("iteration {} of {}", frame.iteration, name);
}

std::string headline(const Model& model, const Pause& pause) {
  const StepState& state = pause.state;
  const auto title = [&](NodeId id) { return fmt::format("{} ({})", model.displayName(id), model.node(id).opType); };
  switch (state.reason) {
    case Reason::Stepped: return "Paused before " + title(state.next);
    case Reason::Breakpoint: return "Breakpoint before " + title(state.next);
    case Reason::NonFinite: return title(state.last) + " made NaN or Inf";
    case Reason::ShapeDiffers: return title(state.last) + ": " + pause.disagreement;
    case Reason::Failed: return state.failure->node ? title(state.failure->node) + " failed" : state.failure->message;
    case Reason::Finished: break;
  }
  return "Finished";
}

QString statusText(const Model& model, const Pause& pause) {
  std::vector<std::string> parts{headline(model, pause)};
  const std::vector<StepFrame> frames = framesOfPause(model, pause);
  for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame) parts.push_back(frameText(model, *frame));
  if (!pause.nonFinite.empty() && pause.state.reason != Reason::NonFinite)
    parts.push_back(model.displayName(pause.nonFinite.front()) + " made NaN or Inf");
  parts.push_back(counted(std::ssize(pause.state.done), "node") + " done");
  return qs(printable(joined(parts, "  ·  ")));
}

QString statusKind(const Pause& pause) {
  const Reason reason = pause.state.reason;
  if (reason == Reason::Failed) return "error";
  if (reason == Reason::Finished) return pause.nonFinite.empty() ? "ok" : "warning";
  return reason == Reason::NonFinite || reason == Reason::ShapeDiffers ? "warning" : "note";
}

QString shapeLabel(const Datum& datum) {
  return qs(datum.isTensor() ? compactDimsText(datum.tensor.dims()) : datumText(datum));
}

}  // namespace

ValuesPanel::ValuesPanel(Document& document, StepSession& session)
    : document_(document),
      session_(session),
      fetcher_(new ValueFetcher(document, session, std::bind_front(&ValuesPanel::showFetched, this), this)),
      statusIcon_(new QLabel),
      status_(plainLabel({})),
      origin_(plainLabel({}, TextRole::Muted)),
      iteration_(new QSpinBox),
      empty_(
          plainLabel("Select a node, an edge or a module to see its values, or press F10 to step.", TextRole::Muted)) {
  setAccessibleName("Values of the selection");
  paintAsSurface(this);
  status_->setObjectName("Step status");
  status_->setWordWrap(false);
  status_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  origin_->setObjectName("Origin of the values");
  origin_->setWordWrap(false);
  iteration_->setAccessibleName("Iteration");
  iteration_->setToolTip("The iteration of the loop whose values are shown, counted from 0");
  iteration_->setRange(latestIteration, 9'999'999);
  iteration_->setValue(latestIteration);
  iteration_->setPrefix("Iteration ");
  iteration_->setSpecialValueText("Latest iteration");
  iteration_->setKeyboardTracking(false);
  iteration_->hide();
  connect(iteration_, &QSpinBox::valueChanged, this, [this] {
    if (!rows_.empty()) showCurrentRow();
  });
  empty_->setAlignment(Qt::AlignCenter);
  auto* header = new QHBoxLayout;
  header->setContentsMargins(10, 3, 10, 1);
  // As high without the picker as with it.
  header->addStrut(iteration_->sizeHint().height());
  header->setSpacing(6);
  header->addWidget(statusIcon_);
  header->addWidget(status_, 1);
  header->addWidget(origin_);
  header->addWidget(iteration_);
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins({});
  layout->setSpacing(0);
  layout->addLayout(header);
  layout->addWidget(empty_, 1);

  const auto follow = [this] { list(document_.selected()); };
  for (const auto signal :
       {&Document::selectionChanged, &Document::modelChanged, &Document::feedsChanged, &Document::providerChanged}) {
    connect(&document, signal, this, follow);
  }
  // What stepping has come to is what the user wants to see.
  const auto showLatest = [this] {
    const QSignalBlocker quiet(iteration_);
    iteration_->setValue(latestIteration);
  };
  connect(&document, &Document::opened, this, showLatest);
  connect(&session, &StepSession::paused, this, showLatest);
  connect(&session, &StepSession::paused, this, follow);
  connect(&session, &StepSession::changed, this, &ValuesPanel::showStatus);
  showStatus();
}

// On first use, to keep it out of the time that a model takes to open.
void ValuesPanel::build() {
  list_ = new QTreeWidget;
  list_->setAccessibleName("Inputs and outputs");
  list_->setColumnCount(3);
  list_->setHeaderHidden(true);
  list_->setRootIsDecorated(false);
  list_->setTextElideMode(Qt::ElideLeft);
  list_->header()->setStretchLastSection(false);
  list_->header()->setMinimumSectionSize(20);
  list_->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
  list_->header()->setSectionResizeMode(NameColumn, QHeaderView::Stretch);
  viewer_ = new TensorViewer;
  content_ = new QSplitter;
  content_->addWidget(list_);
  content_->addWidget(viewer_);
  content_->setStretchFactor(1, 1);
  content_->setSizes({230, 550});
  static_cast<QVBoxLayout*>(layout())->addWidget(content_, 1);
  connect(list_, &QTreeWidget::currentItemChanged, this, &ValuesPanel::showCurrentRow);
  slow_.setSingleShot(true);
  slow_.setInterval(flickerMilliseconds);
  connect(&slow_, &QTimer::timeout, this, [this] { viewer_->setMessage("Computing…"); });
}

void ValuesPanel::showEvent(QShowEvent* event) {
  if (!event->spontaneous()) list(document_.selected());
}

void ValuesPanel::showValue(ValueId id) {
  const NodeId node = document_.selection().node;
  const Model& model = *document_.model();
  const bool isOfSelection =
      node && (model.producer(id) == node || std::ranges::count(model.node(node).inputs, id) > 0);
  const bool isOfPart = document_.selection() == Selection{} && std::ranges::count(rows_, id) > 0;
  list(isOfSelection || isOfPart ? document_.selected() : SelectionSet::of({.value = id}), id);
}

void ValuesPanel::showStatus() {
  const Pause* pause = session_.pause();
  statusIcon_->setVisible(pause != nullptr);
  status_->setText(pause ? statusText(*session_.run()->analysis()->model, *pause) : QString());
  status_->setToolTip(
      plainToolTip(pause && pause->state.failure ? qs(pause->state.failure->message) : status_->text()));
  if (pause) statusIcon_->setPixmap(statusIcon(statusKind(*pause)).pixmap(QSize(16, 16), devicePixelRatioF()));
}

// A panel that nobody sees computes nothing.
void ValuesPanel::list(const SelectionSet& selected, ValueId preferred) {
  fetcher_->fetch({});
  rows_.clear();
  if (!isVisible() || !document_.model()) return;
  if (list_ == nullptr) build();
  list_->clear();
  const Model& model = *document_.model();
  const Selection selection = selected.single();
  if (model.contains(selection.node)) {
    const Node& node = model.node(selection.node);
    for (const ValueId input : node.inputs) addRow("in", input);
    for (const ValueId output : node.outputs) addRow("out", output);
    if (!preferred) preferred = preferredValue(node);
  } else if (model.contains(selection.value)) {
    addRow({}, selection.value);
  } else if (!selected.empty()) {
    const ValueId result = addRowsOfPart();
    if (!preferred) preferred = result;
  }
  if (rows_.empty()) iteration_->hide();
  empty_->setVisible(rows_.empty());
  content_->setHidden(rows_.empty());
  origin_->clear();
  list_->setVisible(rows_.size() > 1);
  const auto row = std::ranges::find(rows_, preferred);
  list_->setCurrentItem(list_->topLevelItem(row == rows_.end() ? 0 : static_cast<int>(row - rows_.begin())));
}

// Returns the output to show first. A layer gives its cache before its result.
ValueId ValuesPanel::addRowsOfPart() {
  const ops::Boundary boundary = ops::boundaryOf(*document_.model(), document_.selectedNodes());
  for (const ValueId input : boundary.inputs) addRow("in", input);
  for (const ValueId output : boundary.outputs) addRow("out", output);
  for (const Selection part : document_.selected().parts) addRow({}, part.value);
  return boundary.outputs.empty() ? ValueId{} : boundary.outputs.back();
}

void ValuesPanel::addRow(const QString& role, ValueId id) {
  if (!id || rows_.size() >= mostRows) return;
  rows_.push_back(id);
  const std::string& name = document_.model()->value(id).name;
  auto* item = new QTreeWidgetItem(list_, {role, qs(printable(name))});
  item->setToolTip(NameColumn, plainToolTip(qs(name)));
  const Pause* pause = session_.pause();
  if (pause == nullptr || !pause->state.observed.contains(id)) return;
  const Observation& seen = pause->state.observed.at(id);
  if (seen.kind == Datum::Kind::Tensor) item->setText(ShapeColumn, qs(compactDimsText(seen.dims)));
  if (seen.nans + seen.infinities == 0) return;
  item->setIcon(NameColumn, statusIcon("warning"));
  item->setToolTip(NameColumn, plainToolTip(qs(name) + (seen.nans > 0 ? "\nIt holds NaN." : "\nIt holds Inf.")));
}

// The output of a node that has run or can, and otherwise the input that is most like data: not a constant,
// then not a size or an index, then just computed.
ValueId ValuesPanel::preferredValue(const Node& node) const {
  const Pause* pause = session_.pause();
  if (pause == nullptr) {
    const auto failsHere = [&](const Diagnostic& it) { return it.node == node.id && it.severity == Severity::Error; };
    return std::ranges::any_of(document_.diagnostics(), failsHere) ? node.input(0) : node.output(0);
  }
  if (pause->state.next != node.id || pause->isAfterNode()) return node.output(0);
  const Model& model = *document_.model();
  const auto interest = [&](ValueId id) {
    const auto seen = pause->state.observed.find(id);
    const bool isComputed = seen != pause->state.observed.end() && !model.storedData(id);
    return std::tuple(isComputed, isComputed && isFloating(seen->second.type),
                      isComputed && model.producer(id) == pause->state.last);
  };
  return node.inputs.empty() ? ValueId{} : std::ranges::max(node.inputs, {}, interest);
}

void ValuesPanel::showCurrentRow() {
  const int row = list_->currentIndex().row();
  if (row < 0 || row >= std::ssize(rows_)) return;
  shown_ = rows_[row];
  origin_->clear();
  slow_.start();
  const Model& model = *document_.model();
  const auto isInLoop = [&](ValueId id) { return loopAround(model, id) && !model.storedData(id); };
  iteration_->setVisible(std::ranges::any_of(rows_, isInLoop));
  const bool isPicked = isInLoop(shown_) && iteration_->value() != latestIteration;
  fetcher_->fetch(shown_, isPicked ? std::optional<int64_t>(iteration_->value()) : std::nullopt);
}

void ValuesPanel::showFetched(ValueId id, const Result<Datum>& datum, const QString& origin) {
  if (id != shown_ || rows_.empty()) return;
  slow_.stop();
  if (!datum) return viewer_->setMessage(qs(datum.error().message));
  origin_->setText(origin);
  list_->currentItem()->setText(ShapeColumn, shapeLabel(*datum));
  viewer_->setDatum(qs(document_.model()->value(id).name), *datum);
}

}  // namespace onnxscope

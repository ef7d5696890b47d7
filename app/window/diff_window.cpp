#include "app/window/diff_window.h"

#include <QAbstractTableModel>
#include <QHeaderView>
#include <QLabel>
#include <QScopedValueRollback>
#include <QSplitter>
#include <QToolButton>
#include <QTreeView>
#include <QVBoxLayout>

#include <algorithm>

#include "app/canvas/graph_view.h"
#include "app/style/actions.h"
#include "app/style/controls.h"
#include "app/style/text.h"
#include "core/base/text.h"

namespace onnxscope {
namespace {

ChangeMark markOf(const ModelChange& change) {
  using enum ModelChange::Kind;
  if (change.kind == Added || (change.kind == Interface && !change.inBefore.value)) return ChangeMark::Added;
  if (change.kind == Removed || (change.kind == Interface && !change.inAfter.value)) return ChangeMark::Removed;
  return ChangeMark::Changed;
}

Marks marksOf(const ShownDiff& shown) {
  Marks marks;
  for (size_t i = 0; i < shown.diff.changes.size(); ++i) {
    const Selection place = shown.graph.places[i];
    const ChangeMark mark = markOf(shown.diff.changes[i]);
    if (place.node) marks.changedNodes.try_emplace(place.node, mark);
    if (place.value) marks.changedValues.try_emplace(place.value, mark);
  }
  return marks;
}

class ChangeRows : public QAbstractTableModel {
 public:
  ChangeRows(std::shared_ptr<const ShownDiff> shown, QObject* parent)
      : QAbstractTableModel(parent), shown_(std::move(shown)) {}

  int rowCount(const QModelIndex& parent) const override {
    return parent.isValid() ? 0 : static_cast<int>(shown_->diff.changes.size());
  }
  int columnCount(const QModelIndex& parent) const override { return parent.isValid() ? 0 : 3; }

  QVariant headerData(int section, Qt::Orientation, int role) const override {
    return role == Qt::DisplayRole ? QStringList{"Change", "Where", "What"}.value(section) : QVariant();
  }

  QVariant data(const QModelIndex& index, int role) const override {
    if (role != Qt::DisplayRole && role != Qt::ToolTipRole) return {};
    const ModelDiff& diff = shown_->diff;
    const ModelChange& change = diff.changes[index.row()];
    const QString text = index.column() == 0   ? qs(kindName(change.kind))
                         : index.column() == 1 ? qs(printable(diff.placeOf(change)))
                                               : qs(printable(diff.detailOf(change)));
    return role == Qt::ToolTipRole ? plainToolTip(text) : text;
  }

 private:
  std::shared_ptr<const ShownDiff> shown_;
};

}  // namespace

DiffWindow::DiffWindow(std::shared_ptr<const ShownDiff> shown, QWidget* parent)
    : QWidget(parent, Qt::Window), shown_(std::move(shown)), graph_(new GraphView), list_(new QTreeView) {
  setObjectName("Differences");
  setWindowTitle(QString("%1 → %2").arg(shown_->beforeName, shown_->afterName).replace("[*]", "[*][*]"));
  setAttribute(Qt::WA_DeleteOnClose);
  resize(parent->size() * 0.9);

  auto* splitter = new QSplitter(Qt::Vertical);
  splitter->setChildrenCollapsible(false);
  splitter->addWidget(graph_);
  splitter->addWidget(list_);
  splitter->setStretchFactor(0, 1);
  splitter->setSizes({height() - 240, 170});
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins({});
  layout->setSpacing(0);
  layout->addWidget(makeHeader());
  layout->addWidget(horizontalRule());
  layout->addWidget(splitter, 1);

  graph_->showModel(shown_->graph.model, shown_->graph.shapes, false);
  graph_->addMarkLayer().show(marksOf(*shown_));
  addAction(graph_->findAction());
  for (QAction* action : graph_->viewActions() + graph_->navigationActions())
    if (action != nullptr) addAction(action);
  withId("diff.close", addAction("Close", QKeySequence::Close, this, &QWidget::close));
  connect(graph_, &GraphView::selectionChanged, this, &DiffWindow::followGraph);
  setUpList();
}

QWidget* DiffWindow::makeHeader() {
  const ModelDiff& diff = shown_->diff;
  auto* words = new QVBoxLayout;
  words->setSpacing(2);
  words->addWidget(plainLabel(qs(diff.summary()), TextRole::Heading));
  const QString sides = QString("From %1 to %2. ").arg(shown_->beforeName, shown_->afterName);
  words->addWidget(plainLabel(sides + qs(printable(joined(diff.notes, " "))), TextRole::Muted));

  auto* header = new QWidget;
  paintAsSurface(header);
  auto* row = new QHBoxLayout(header);
  row->setContentsMargins(12, 8, 12, 8);
  row->addLayout(words, 1);
  const auto addStep = [&](const QString& id, const QString& text, const QKeySequence& shortcut, int step) {
    QAction* action = withId(id, addAction(text, shortcut, this, [this, step] { walk(step); }));
    action->setToolTip(QString("%1 change (%2)").arg(text, shortcut.toString()));
    action->setEnabled(!diff.changes.empty());
    auto* button = new QToolButton;
    button->setDefaultAction(action);
    row->addWidget(button);
  };
  addStep("diff.previous", "Previous", Qt::SHIFT | Qt::Key_F8, -1);
  addStep("diff.next", "Next", Qt::Key_F8, 1);
  return header;
}

void DiffWindow::setUpList() {
  list_->setAccessibleName("Changes");
  list_->setModel(new ChangeRows(shown_, list_));
  list_->setRootIsDecorated(false);
  list_->setUniformRowHeights(true);
  list_->setAllColumnsShowFocus(true);
  list_->setTextElideMode(Qt::ElideMiddle);
  list_->header()->setDefaultAlignment(Qt::AlignLeft | Qt::AlignVCenter);
  list_->setColumnWidth(0, 90);
  list_->setColumnWidth(1, 320);
  list_->setHidden(shown_->diff.changes.empty());
  connect(list_->selectionModel(), &QItemSelectionModel::currentRowChanged, this, [this](const QModelIndex& current) {
    if (!current.isValid() || isFollowing_) return;
    const Selection place = shown_->graph.places[current.row()];
    graph_->setSelection(place);
    if (place != Selection{}) graph_->reveal(place);
  });
  graph_->setFocus();
}

void DiffWindow::walk(int step) {
  const int count = list_->model()->rowCount();
  const int from = list_->currentIndex().isValid() ? list_->currentIndex().row() : step > 0 ? -1 : 0;
  list_->setCurrentIndex(list_->model()->index((from + step + count) % count, 0));
}

void DiffWindow::followGraph(Selection selection) {
  const std::vector<Selection>& places = shown_->graph.places;
  const auto found = std::ranges::find(places, selection);
  if (found == places.end() || selection == Selection{}) return;
  const QScopedValueRollback following(isFollowing_, true);
  list_->setCurrentIndex(list_->model()->index(static_cast<int>(found - places.begin()), 0));
}

}  // namespace onnxscope

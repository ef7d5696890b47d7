#include "app/canvas/finding/search_box.h"

#include <QAbstractListModel>
#include <QAction>
#include <QBoxLayout>
#include <QKeyEvent>
#include <QLabel>
#include <QLineEdit>
#include <QListView>
#include <QToolButton>

#include "app/canvas/finding/entry_delegate.h"
#include "app/style/text.h"
#include "core/base/text.h"
#include "core/layout/search.h"
#include "core/ops/ops.h"

namespace onnxscope::canvas {
namespace {

constexpr int boxMargin = 10;
constexpr int boxWidth = 370;
constexpr int mostRowsShown = 7;

}  // namespace

class HitList : public QAbstractListModel {
 public:
  using QAbstractListModel::QAbstractListModel;

  void set(layout::StructurePtr structure, std::vector<Selection> hits) {
    beginResetModel();
    structure_ = std::move(structure);
    hits_ = std::move(hits);
    endResetModel();
  }

  const std::vector<Selection>& hits() const { return hits_; }
  int rowCount(const QModelIndex& parent) const override {
    return parent.isValid() ? 0 : static_cast<int>(hits_.size());
  }
  QVariant data(const QModelIndex& index, int role) const override {
    if (!index.isValid()) return {};
    const Model& model = *structure_->model;
    const Selection hit = hits_[index.row()];
    const std::string name = hit.node ? model.displayName(hit.node) : model.value(hit.value).name;
    if (role == Qt::DisplayRole) return qs(layout::cardText(name));
    if (role == Qt::ToolTipRole) return plainToolTip(qs(printable(name)));
    if (role == EntryDelegate::CategoryRole && hit.node) {
      return static_cast<int>(ops::categoryOf(model.node(hit.node).opType));
    }
    if (role != EntryDelegate::DetailRole) return {};
    return qs(hit.node ? layout::cardText(model.node(hit.node).opType)
                       : layout::typeAndShapeText(*structure_, hit.value));
  }

 private:
  layout::StructurePtr structure_;
  std::vector<Selection> hits_;
};

SearchBox::SearchBox(Navigator& navigator)
    : Floating("Find", &navigator.canvas()),
      navigator_(navigator),
      hits_(new HitList(this)),
      query_(new QLineEdit),
      count_(plainLabel({}, TextRole::Muted)),
      list_(new QListView) {
  query_->setObjectName("search");
  query_->setAccessibleName("Find in the graph");
  query_->setPlaceholderText("Node, operator, tensor or symbol");
  query_->installEventFilter(this);
  count_->setWordWrap(false);
  list_->setObjectName("searchHits");
  list_->setAccessibleName("Matches");
  list_->setModel(hits_);
  list_->setItemDelegate(new EntryDelegate(Qt::ElideLeft, list_));
  list_->setUniformItemSizes(true);
  list_->setLayoutMode(QListView::Batched);
  list_->setBatchSize(5000);
  list_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  list_->setFocusPolicy(Qt::NoFocus);
  auto* closing = new QAction(icon("window-close"), "Close Find", this);

  auto* row = new QHBoxLayout;
  row->addWidget(query_, 1);
  row->addWidget(count_);
  row->addWidget(buttonFor(closing));
  auto* column = new QVBoxLayout(this);
  column->setContentsMargins(6, 6, 6, 6);
  column->addLayout(row);
  column->addWidget(list_);
  hide();

  connect(closing, &QAction::triggered, this, &SearchBox::dismiss);
  connect(query_, &QLineEdit::textChanged, this, &SearchBox::search);
  connect(list_, &QListView::clicked, this, [this](const QModelIndex& index) { goTo(index.row()); });
  connect(&navigator.canvas(), &Canvas::cameraChanged, this, &SearchBox::fit);
  connect(&navigator.canvas(), &Canvas::sceneChanged, this, [this] {
    const layout::ScenePtr& scene = navigator_.canvas().scene();
    if (!isHidden() && (!scene || scene->structure != searched_)) search();
  });
}

void SearchBox::open() {
  show();
  raise();
  search();
  query_->setFocus();
  query_->selectAll();
}

void SearchBox::dismiss() {
  hide();
  search();
  navigator_.canvas().setFocus();
}

void SearchBox::search() {
  const layout::ScenePtr& scene = navigator_.canvas().scene();
  searched_ = scene && !isHidden() ? scene->structure : nullptr;
  hits_->set(searched_, searched_ ? layout::search(*searched_->model, *searched_->shapes, query_->text().toStdString())
                                  : std::vector<Selection>());
  navigator_.canvas().emphasise([&](Emphasis& emphasis) { emphasis.found = hits_->hits(); });
  const auto count = std::ssize(hits_->hits());
  count_->setText(query_->text().trimmed().isEmpty() ? ""
                  : count == 0                       ? "No match"
                                                     : qs(counted(count, "match", "matches")));
  list_->setVisible(count > 0);
  list_->setFixedHeight(static_cast<int>(std::min<int64_t>(count, mostRowsShown)) * EntryDelegate::rowHeight);
  layout()->activate();
  fit();
}

void SearchBox::fit() {
  if (isHidden()) return;
  const int room = navigator_.canvas().width();
  resize(std::min(boxWidth, room - 2 * boxMargin), sizeHint().height());
  move(room - width() - boxMargin, boxMargin);
}

void SearchBox::step(int direction) {
  const int count = hits_->rowCount({});
  if (count == 0) return;
  const int current = list_->currentIndex().row();
  goTo(current < 0 && direction < 0 ? count - 1 : (current + direction + count) % count);
}

void SearchBox::goTo(int row) {
  list_->setCurrentIndex(hits_->index(row));
  navigator_.chooseAndReveal({.selection = hits_->hits()[row]});
}

bool SearchBox::eventFilter(QObject*, QEvent* event) {
  if (event->type() != QEvent::KeyPress) return false;
  const auto* key = static_cast<QKeyEvent*>(event);
  switch (key->key()) {
    case Qt::Key_Escape: dismiss(); return true;
    case Qt::Key_Up: step(-1); return true;
    case Qt::Key_Down: step(1); return true;
    case Qt::Key_Return:
    case Qt::Key_Enter: step(key->modifiers().testFlag(Qt::ShiftModifier) ? -1 : 1); return true;
    default: return false;
  }
}

}  // namespace onnxscope::canvas

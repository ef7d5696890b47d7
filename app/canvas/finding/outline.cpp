#include "app/canvas/finding/outline.h"

#include <QPainter>
#include <QScopedValueRollback>
#include <QScrollBar>

#include "app/canvas/finding/entry_delegate.h"

namespace onnxscope::canvas {

Outline::Outline(Navigator& navigator) : navigator_(&navigator), model_(new OutlineModel(this)) {
  setObjectName("outline");
  setAccessibleName("Outline");
  setHeaderHidden(true);
  setUniformRowHeights(true);
  setIndentation(14);
  setItemDelegate(new EntryDelegate(Qt::ElideMiddle, this));
  setModel(model_);
  const auto remember = [this](const QModelIndex& index) {
    const int module = model_->memberAt(index).module;
    if (module < 0) return;
    const std::string& key = model_->structure()->modules[module].key;
    if (isExpanded(index)) {
      expanded_.insert(key);
    } else {
      expanded_.erase(key);
    }
  };
  connect(this, &QTreeView::expanded, this, remember);
  connect(this, &QTreeView::collapsed, this, remember);
  connect(this, &QTreeView::clicked, this, &Outline::goTo);
  connect(&navigator.canvas(), &Canvas::sceneChanged, this, &Outline::followScene);
  connect(&navigator, &Navigator::focusChanged, this, &Outline::followFocus);
  followScene();
}

void Outline::followScene() {
  const layout::ScenePtr& scene = navigator_->canvas().scene();
  const layout::StructurePtr structure = scene ? scene->structure : nullptr;
  if (structure == model_->structure()) return;
  const QScopedValueRollback guard(following_, true);
  const bool isNewModel = !model_->structure();
  const int scroll = verticalScrollBar()->value();
  model_->setStructure(structure);
  if (!structure) return expanded_.clear();
  const auto isOpen = [&](int module) {
    const int box = scene->diagram.boxOfModule[module];
    return structure->modules[module].opensAtFirst && box >= 0 && !scene->diagram.boxes[box].isClosed() &&
           scene->state.opening == layout::ViewState::Opening::Automatic;
  };
  for (int index = 0; index < std::ssize(structure->modules); ++index) {
    const layout::Module& module = structure->modules[index];
    if (isNewModel ? module.parent >= 0 && isOpen(index) : expanded_.contains(module.key)) {
      expand(model_->indexOf({.module = index}));
    }
  }
  followFocus();
  if (!isNewModel) executeDelayedItemsLayout();
  verticalScrollBar()->setValue(scroll);
}

void Outline::followFocus() {
  if (!model_->structure()) return;
  const QScopedValueRollback guard(following_, true);
  const Focus& focus = navigator_->focus();
  const QModelIndex index =
      model_->indexOf({.module = model_->structure()->moduleWithKey(focus.module), .node = focus.selection.node});
  selectionModel()->setCurrentIndex(index, QItemSelectionModel::ClearAndSelect);
}

void Outline::goTo(const QModelIndex& index) {
  if (following_ || !index.isValid() || !navigator_) return;
  const layout::Member member = model_->memberAt(index);
  const Focus focus{.selection = {.node = member.node},
                    .module = member.node ? "" : model_->structure()->modules[member.module].key};
  navigator_->chooseAndReveal(focus);
}

void Outline::currentChanged(const QModelIndex& current, const QModelIndex& previous) {
  QTreeView::currentChanged(current, previous);
  goTo(current);
}

// A view that gains the focus makes its first row current, which is no choice of the user's.
void Outline::focusInEvent(QFocusEvent* event) {
  const QScopedValueRollback guard(following_, true);
  QTreeView::focusInEvent(event);
}

void Outline::paintEvent(QPaintEvent* event) {
  if (model_->rowCount({}) > 0) return QTreeView::paintEvent(event);
  QPainter painter(viewport());
  painter.setPen(currentTheme().muted);
  painter.drawText(viewport()->rect(), Qt::AlignCenter | Qt::TextWordWrap,
                   "A model's modules and nodes are listed here.");
}

}  // namespace onnxscope::canvas

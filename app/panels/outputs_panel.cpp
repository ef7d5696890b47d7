#include "app/panels/outputs_panel.h"

#include <QHeaderView>
#include <QLabel>
#include <QSplitter>
#include <QTreeWidget>

#include "app/document/document.h"
#include "app/panels/readings/output_viewer.h"
#include "app/style/controls.h"
#include "app/style/text.h"
#include "core/base/text.h"
#include "core/model/model.h"

namespace onnxscope {

OutputsPanel::OutputsPanel(Document& document, QWidget* parent)
    : QStackedWidget(parent), document_(document), empty_(plainLabel({}, TextRole::Muted)) {
  paintAsSurface(this);
  empty_->setAlignment(Qt::AlignCenter);
  addWidget(empty_);
  connect(&document, &Document::runChanged, this, &OutputsPanel::refresh);
}

// On first use, to keep it out of the time that a model takes to open.
void OutputsPanel::buildViewer() {
  list_ = new QTreeWidget;
  list_->setAccessibleName("Outputs");
  list_->setColumnCount(2);
  list_->setHeaderHidden(true);
  list_->setRootIsDecorated(false);
  list_->setTextElideMode(Qt::ElideMiddle);
  list_->header()->setStretchLastSection(false);
  list_->header()->setSectionResizeMode(0, QHeaderView::Stretch);
  list_->header()->setSectionResizeMode(1, QHeaderView::ResizeToContents);
  viewer_ = new OutputViewer(document_);
  auto* splitter = new QSplitter;
  splitter->addWidget(list_);
  splitter->addWidget(viewer_);
  splitter->setStretchFactor(1, 1);
  addWidget(splitter);
  connect(list_, &QTreeWidget::currentItemChanged, this, &OutputsPanel::showCurrent);
}

void OutputsPanel::refresh() {
  const DiagnosedRunPtr run = document_.lastRun();
  if (!run || run->result.outputs.empty()) {
    empty_->setText(!run                      ? "Press F5 to run the model and see its outputs."
                    : run->result.isOnlyBuilt ? "This provider only builds the model. Choose another to run it."
                                              : "The run gave no outputs. Problems says why.");
    if (viewer_ != nullptr) viewer_->clear();
    return setCurrentIndex(0);
  }
  if (viewer_ == nullptr) buildViewer();
  const int row = list_->currentIndex().row();
  list_->clear();
  const std::vector<std::string> oldNames = std::exchange(names_, {});
  const Model& model = *document_.model();
  for (const ValueId id : model.mainGraph().outputs) {
    const auto output = run->result.outputs.find(model.value(id).name);
    if (output == run->result.outputs.end()) continue;
    const auto& [name, datum] = *output;
    names_.push_back(name);
    auto* item = new QTreeWidgetItem(
        list_, {qs(printable(name)), qs(datum.isTensor() ? compactDimsText(datum.tensor.dims()) : datumText(datum))});
    item->setToolTip(0, plainToolTip(qs(name + "\n" + datumText(datum))));
  }
  list_->setVisible(names_.size() > 1);
  list_->setCurrentItem(list_->topLevelItem(row >= 0 && row < list_->topLevelItemCount() ? row : 0));
  setCurrentIndex(1);
  if (names_ != oldNames) fitList();
}

// Outputs often differ only in the middle of their names, which is what eliding hides.
void OutputsPanel::fitList() {
  constexpr int padding = 32;
  // A tab that has never been in front has no size of its own yet.
  const int room = parentWidget()->width();
  const QAbstractItemView& view = *list_;
  const int wanted = std::min(view.sizeHintForColumn(0) + view.sizeHintForColumn(1) + padding, room * 2 / 5);
  static_cast<QSplitter*>(currentWidget())->setSizes({wanted, room - wanted});
}

void OutputsPanel::showCurrent() {
  const int row = list_->currentIndex().row();
  if (row < 0 || !document_.lastRun()) return;
  if (document_.lastRun()->result.outputs.contains(names_.at(row))) viewer_->setOutput(names_[row]);
}

}  // namespace onnxscope

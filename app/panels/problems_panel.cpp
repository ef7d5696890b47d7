#include "app/panels/problems_panel.h"

#include <QHeaderView>
#include <QLabel>
#include <QTreeWidget>

#include "app/document/document.h"
#include "app/panels/diagnostic_look.h"
#include "app/style/controls.h"
#include "core/base/text.h"

namespace onnxscope {
namespace {

enum Column { Message, Where, Code, ColumnCount };

}  // namespace

ProblemsPanel::ProblemsPanel(Document& document, QWidget* parent)
    : QStackedWidget(parent), document_(document), list_(new QTreeWidget), empty_(plainLabel({}, TextRole::Muted)) {
  paintAsSurface(this);
  empty_->setAlignment(Qt::AlignCenter);
  list_->setAccessibleName("Problems");
  list_->setColumnCount(ColumnCount);
  list_->setHeaderHidden(true);
  list_->setRootIsDecorated(false);
  list_->setUniformRowHeights(true);
  list_->setIconSize({24, 14});
  list_->header()->setStretchLastSection(false);
  list_->header()->setMaximumSectionSize(260);
  list_->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
  list_->header()->setSectionResizeMode(Message, QHeaderView::Stretch);
  addWidget(empty_);
  addWidget(list_);

  const auto focus = [this](QTreeWidgetItem* row) { document_.focusDiagnostic(list_->indexOfTopLevelItem(row)); };
  connect(list_, &QTreeWidget::itemClicked, this, focus);
  connect(list_, &QTreeWidget::itemActivated, this, focus);
  connect(&document, &Document::diagnosticsChanged, this, &ProblemsPanel::refresh);
  connect(&document, &Document::focusChanged, this, &ProblemsPanel::followFocus);
  connect(&document, &Document::stopped, this, [this] {
    if (!document_.analysis()) empty_->setText("The check did not finish. Press F5 to check the model and run it.");
  });
}

void ProblemsPanel::refresh() {
  list_->clear();
  for (const Diagnostic& diagnostic : document_.diagnostics()) {
    const QString message = sentence(document_, printable(diagnostic.message));
    auto* row = new QTreeWidgetItem(list_, {message, placeLabel(document_, diagnostic), qs(diagnostic.code)});
    row->setIcon(Message, severityIcon(diagnostic.severity));
    row->setToolTip(Message, plainToolTip(qs(severityName(diagnostic.severity)) + ": " + message));
    row->setToolTip(Where, plainToolTip(row->text(Where)));
  }
  empty_->setText(!document_.analysis() ? "Checking…"
                  : document_.lastRun() ? (document_.lastRun()->result.isOnlyBuilt ? "No problems: the model was built."
                                                                                   : "No problems: the model ran.")
                                        : "No problems found without running. Press F5 to run, or paste an error "
                                          "from elsewhere with Ctrl+Shift+V.");
  setCurrentIndex(document_.diagnostics().empty() ? 0 : 1);
}

void ProblemsPanel::followFocus() {
  list_->clearSelection();
  if (QTreeWidgetItem* row = list_->topLevelItem(document_.focusedDiagnostic())) list_->setCurrentItem(row);
}

}  // namespace onnxscope

#include "app/panels/inputs_panel.h"

#include <QAbstractTextDocumentLayout>
#include <QApplication>
#include <QClipboard>
#include <QLabel>
#include <QPushButton>
#include <QVBoxLayout>

#include "app/document/document.h"
#include "app/panels/axes_tree.h"
#include "app/panels/requirements_view.h"
#include "app/style/controls.h"
#include "app/style/text.h"

namespace onnxscope {
namespace {

const QString savingLine = "np.savez(\"feeds.npz\", **feeds)";

}  // namespace

InputsPanel::InputsPanel(Document& document, QWidget* parent)
    : QWidget(parent), document_(document), requirements_(new RequirementsView(document)) {
  paintAsSurface(this);
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins({});
  layout->setSpacing(0);
  layout->addWidget(new AxesTree(document), 1);
  // Under the rows, so that none moves when it goes.
  layout->addWidget(makeFeedHint());
  layout->addWidget(horizontalRule());
  layout->addWidget(requirements_);
  connect(requirements_->document()->documentLayout(), &QAbstractTextDocumentLayout::documentSizeChanged, this,
          &InputsPanel::fitRequirements, Qt::QueuedConnection);
}

QWidget* InputsPanel::makeFeedHint() {
  auto* hint = new QWidget;
  auto* layout = new QVBoxLayout(hint);
  layout->setContentsMargins(12, 8, 10, 10);
  layout->setSpacing(6);
  layout->addWidget(
      plainLabel("Values are generated. To use your own, save what you pass to session.run:", TextRole::Muted));
  layout->addWidget(plainLabel(savingLine, TextRole::Quote));
  auto* load = new QPushButton("Load Feeds…");
  connect(load, &QPushButton::clicked, this, &InputsPanel::loadRequested);
  auto* buttons = new QHBoxLayout;
  buttons->addWidget(load);
  buttons->addWidget(linkButton("Copy the line", [] { QApplication::clipboard()->setText(savingLine); }));
  buttons->addStretch();
  layout->addLayout(buttons);
  connect(&document_, &Document::feedsChanged, hint,
          [this, hint] { hint->setVisible(document_.feedPlan().saysNothingOfSizes()); });
  return hint;
}

void InputsPanel::resizeEvent(QResizeEvent*) { fitRequirements(); }

void InputsPanel::fitRequirements() {
  const int wanted = static_cast<int>(requirements_->document()->size().height()) + 2;
  requirements_->setFixedHeight(std::min(wanted, height() / 3));
}

}  // namespace onnxscope

#include "moc_inputs_panel.cpp"

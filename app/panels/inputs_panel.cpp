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
  layout->addWidget(makeFeedHint());
  layout->addWidget(new AxesTree(document), 1);
  layout->addWidget(horizontalRule());
  layout->addWidget(requirements_);
  connect(requirements_->document()->documentLayout(), &QAbstractTextDocumentLayout::documentSizeChanged, this,
          &InputsPanel::fitRequirements, Qt::QueuedConnection);
}

QWidget* InputsPanel::makeFeedHint() {
  auto* hint = new QWidget;
  auto* layout = new QVBoxLayout(hint);
  layout->setContentsMargins(12, 10, 10, 0);
  layout->setSpacing(6);
  layout->addWidget(
      plainLabel("Values are generated. To use your own, drop a file here. This saves what you pass "
                 "to session.run:",
                 TextRole::Muted));
  layout->addWidget(plainLabel(savingLine, TextRole::Code));
  auto* load = new QPushButton("Load Feeds…");
  connect(load, &QPushButton::clicked, this, &InputsPanel::loadRequested);
  auto* buttons = new QHBoxLayout;
  buttons->addWidget(load);
  buttons->addWidget(linkButton("Copy the line", [] { QApplication::clipboard()->setText(savingLine); }));
  buttons->addStretch();
  layout->addLayout(buttons);
  layout->addSpacing(4);
  layout->addWidget(horizontalRule());
  connect(&document_, &Document::feedsChanged, hint,
          [this, hint] { hint->setVisible(document_.feedPlan().given.empty()); });
  return hint;
}

void InputsPanel::resizeEvent(QResizeEvent*) { fitRequirements(); }

void InputsPanel::fitRequirements() {
  const int wanted = static_cast<int>(requirements_->document()->size().height()) + 2;
  requirements_->setFixedHeight(std::min(wanted, height() / 3));
}

}  // namespace onnxscope

#include "moc_inputs_panel.cpp"

#include "app/panels/inputs/inputs_panel.h"

#include <QAbstractTextDocumentLayout>
#include <QApplication>
#include <QClipboard>
#include <QLabel>
#include <QPushButton>
#include <QVBoxLayout>

#include "app/document/document.h"
#include "app/panels/inputs/axes_tree.h"
#include "app/panels/inputs/requirements_view.h"
#include "app/panels/inputs/sample_bar.h"
#include "app/style/controls.h"
#include "app/style/text.h"

namespace onnxscope {
namespace {

const QString savingLine = "np.savez(\"feeds.npz\", **feeds)";
const QString advice = "To use your own, save what you pass to session.run:";

QWidget* underRule(QLayout* content) {
  auto* widget = new QWidget;
  auto* layout = new QVBoxLayout(widget);
  layout->setContentsMargins({});
  layout->setSpacing(0);
  layout->addWidget(horizontalRule());
  layout->addLayout(content);
  return widget;
}

}  // namespace

InputsPanel::InputsPanel(Document& document, QWidget* parent)
    : QWidget(parent),
      document_(document),
      axes_(new AxesTree(document)),
      longHint_(makeLongHint()),
      shortHint_(makeShortHint()),
      requirements_(new RequirementsView(document)) {
  paintAsSurface(this);
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins({});
  layout->setSpacing(0);
  layout->addWidget(new SampleBar(document));
  layout->addWidget(axes_, 1);
  // The hints are under the rows, so that none moves when they go.
  for (QWidget* part : {longHint_, shortHint_, horizontalRule()}) layout->addWidget(part);
  layout->addWidget(requirements_);
  shortHint_->hide();

  const auto follow = [this](auto* sender, auto signal) {
    connect(sender, signal, this, &InputsPanel::shareHeight, Qt::QueuedConnection);
  };
  follow(requirements_->document()->documentLayout(), &QAbstractTextDocumentLayout::documentSizeChanged);
  follow(axes_, &QTreeView::expanded);
  follow(axes_, &QTreeView::collapsed);
  follow(&document, &Document::feedsChanged);
  follow(&document, &Document::analysisChanged);
}

QWidget* InputsPanel::makeLongHint() {
  auto* layout = new QVBoxLayout;
  layout->setContentsMargins(12, 8, 10, 10);
  layout->setSpacing(6);
  layout->addWidget(plainLabel("Values are generated. " + advice, TextRole::Muted));
  layout->addWidget(plainLabel(savingLine, TextRole::Quote));
  auto* load = new QPushButton("Load Feeds…");
  connect(load, &QPushButton::clicked, this, &InputsPanel::loadRequested);
  auto* buttons = new QHBoxLayout;
  buttons->addWidget(load);
  buttons->addWidget(linkButton("Copy the line", [] { QApplication::clipboard()->setText(savingLine); }));
  buttons->addStretch();
  layout->addLayout(buttons);
  return underRule(layout);
}

QWidget* InputsPanel::makeShortHint() {
  auto* layout = new QHBoxLayout;
  layout->setContentsMargins(12, 3, 6, 3);
  layout->addWidget(plainLabel("Values are generated.", TextRole::Muted), 1);
  layout->addWidget(linkButton("Load Feeds…", [this] { emit loadRequested(); }));
  QWidget* hint = underRule(layout);
  hint->setToolTip(plainToolTip(advice + '\n' + savingLine));
  return hint;
}

void InputsPanel::resizeEvent(QResizeEvent*) { shareHeight(); }

// The inputs come first. The requirements get what those leave, and the hint is short unless everything fits.
void InputsPanel::shareHeight() {
  const int wanted = static_cast<int>(requirements_->document()->size().height()) + 2;
  int spare = height() - axes_->y() - axes_->contentHeight() - 8;
  const bool wantsHint = document_.feedPlan().saysNothingOfSizes();
  const bool isRoomy = spare - wanted >= longHint_->heightForWidth(width());
  longHint_->setVisible(wantsHint && isRoomy);
  shortHint_->setVisible(wantsHint && !isRoomy);
  if (wantsHint && !isRoomy) spare -= shortHint_->sizeHint().height();
  const int least = height() / (requirements_->isAnyBroken() ? 3 : 4);
  requirements_->setFixedHeight(std::min(wanted, std::max(spare, least)));
}

}  // namespace onnxscope

#include "moc_inputs_panel.cpp"

#include "app/panels/callout.h"

#include <QClipboard>
#include <QGuiApplication>
#include <QLabel>
#include <QPainter>
#include <QPainterPath>
#include <QPushButton>
#include <QRegularExpression>
#include <QScrollArea>
#include <QToolButton>
#include <QVBoxLayout>

#include "app/document/document.h"
#include "app/document/job_list.h"
#include "app/panels/changes_view.h"
#include "app/panels/diagnostic_look.h"
#include "app/panels/inputs/feed_actions.h"
#include "app/services/optimizer/fault.h"
#include "app/services/plan_edits.h"
#include "app/style/controls.h"
#include "core/base/text.h"
#include "core/diagnose/codes.h"
#include "core/diagnose/runtime_gist.h"
#include "core/diagnose/source_lines.h"
#include "core/diagnose/wording.h"
#include "core/feeds/adaptations.h"
#include "core/model/model.h"
#include "core/passes/by_hand/split.h"
#include "core/passes/changes.h"

namespace onnxscope {
namespace {

constexpr int cardWidth = 400;
constexpr int padding = 14;

QColor colourOf(Severity severity) {
  const Theme& theme = currentTheme();
  return severity == Severity::Error ? theme.failure : severity == Severity::Warning ? theme.warning : theme.muted;
}

// A line does not break inside a short shape.
QString withWholeShapes(QString text) {
  static const QRegularExpression shape(R"(\[[^\[\]]{1,32}\])");
  for (const QRegularExpressionMatch& match : shape.globalMatch(QString(text))) {
    text.replace(match.capturedStart(), match.capturedLength(), match.captured().replace(' ', QChar::Nbsp));
  }
  return text;
}

// A long name must not widen the card.
QLabel* fitted(QLabel* label) {
  label->setMinimumWidth(1);
  return label;
}

}  // namespace

Callout::Callout(Document& document, Diagnostic diagnostic, QWidget* parent)
    : QWidget(parent),
      document_(document),
      diagnostic_(std::move(diagnostic)),
      header_(makeHeader()),
      footer_(makeFooter()),
      scroller_(new QScrollArea),
      body_(new QVBoxLayout(new QWidget)) {
  setObjectName("callout");
  setAccessibleName("Explanation");
  setAttribute(Qt::WA_NoMousePropagation);
  setCursor(Qt::ArrowCursor);
  body_->setContentsMargins(padding, 10, padding, 6);
  body_->setSpacing(3);
  body_->addWidget(fitted(plainLabel(sentence(document_, diagnostic_.message), TextRole::Heading)));
  addText({}, diagnostic_.details);
  addSourceLines();
  if (!diagnostic_.causes.empty()) addSection("Why");
  for (const Cause& cause : diagnostic_.causes) addCause(cause);
  if (!diagnostic_.fixes.empty() || !diagnostic_.advice.empty()) whatToDo_ = addSection("What to do");
  addPassSwitch();
  for (const Fix& fix : diagnostic_.fixes) addFix(fix);
  for (const std::string& advice : diagnostic_.advice) {
    if (advice.starts_with("`edit --keep-")) continue;  // It has buttons here.
    body_->addWidget(
        fitted(plainLabel(sentence(document_, advice), diagnostic_.fixes.empty() ? TextRole::Body : TextRole::Muted)));
  }
  addAdaptations();
  addTargetActions();
  addRuntimeMessage();
  body_->addStretch();

  paintAsSurface(body_->parentWidget());
  scroller_->setWidget(body_->parentWidget());
  scroller_->setAccessibleName("Text of the explanation");
  scroller_->setWidgetResizable(true);
  scroller_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins(1, 1, 1, 1);
  layout->setSpacing(0);
  layout->addWidget(header_);
  layout->addWidget(scroller_, 1);
  layout->addWidget(footer_);
}

QSize Callout::sizeHint() const { return {cardWidth, heightForWidth(cardWidth)}; }

int Callout::heightForWidth(int width) const {
  ensurePolished();
  return header_->sizeHint().height() + body_->heightForWidth(width - 2) + footer_->sizeHint().height() + 2;
}

void Callout::paintEvent(QPaintEvent*) {
  const Theme& theme = currentTheme();
  const QColor colour = colourOf(diagnostic_.severity);
  QPainterPath card;
  card.addRoundedRect(QRectF(rect()).adjusted(0.5, 0.5, -0.5, -0.5), 8, 8);
  QPainter painter(this);
  painter.setRenderHint(QPainter::Antialiasing);
  painter.fillPath(card, theme.surface);
  painter.setClipRect(0, 0, width(), header_->geometry().bottom() + 1);
  painter.fillPath(card, theme.tint(colour, 0.11));
  painter.setClipping(false);
  painter.strokePath(card, theme.tint(colour, 0.75));
}

// A small canvas makes the card narrower than it asks to be.
void Callout::resizeEvent(QResizeEvent*) { header_->findChild<QLabel*>("title")->setText(titleWithin(width())); }

QString Callout::titleWithin(int width) const {
  constexpr int iconsAndGaps = 100;
  const int room = width - iconsAndGaps - fontMetrics().horizontalAdvance(qs(diagnostic_.code));
  QFont bold = font();
  bold.setBold(true);
  return QFontMetrics(bold).elidedText(placeLabel(document_, diagnostic_), Qt::ElideLeft, room);
}

QWidget* Callout::makeHeader() {
  auto* header = new QWidget;
  auto* layout = new QHBoxLayout(header);
  layout->setContentsMargins(padding, 4, 5, 4);
  auto* mark = new QLabel;
  mark->setPixmap(severityIcon(diagnostic_.severity).pixmap(QSize(16, 16), devicePixelRatioF()));
  mark->setAccessibleName(qs(severityName(diagnostic_.severity)));
  const QString place = placeLabel(document_, diagnostic_);
  QLabel* code = plainLabel(qs(diagnostic_.code), TextRole::Muted);
  QLabel* name = plainLabel(titleWithin(cardWidth), TextRole::Heading);
  name->setObjectName("title");
  name->setToolTip(plainToolTip(place));
  for (QLabel* label : {name, code}) label->setWordWrap(false);
  layout->addWidget(mark);
  layout->addWidget(name, 1);
  layout->addWidget(code);
  layout->addWidget(iconButton("close", "Close the explanation", [this] { document_.focusDiagnostic(-1); }));
  return header;
}

QWidget* Callout::makeFooter() {
  auto* footer = new QWidget;
  auto* layout = new QHBoxLayout(footer);
  layout->setContentsMargins(padding, 6, padding - 4, 10);
  layout->setSpacing(4);
  const ModelPtr model = document_.model();
  if (!diagnostic_.fixes.empty()) {
    QPushButton* apply = primaryButton(
        "Apply the Fix", [this] { document_.apply(diagnostic_.fixes.front().edit, Document::EditOrigin::Repair); });
    apply->setObjectName("Apply the Fix");
    layout->addWidget(apply);
  }
  layout->addStretch();
  if (model->contains(diagnostic_.node) && model->node(diagnostic_.node).input(0)) {
    const ValueId input = model->node(diagnostic_.node).input(0);
    layout->addWidget(linkButton("Input values", [this, input] { document_.requestValues(input); }));
  }
  layout->addWidget(linkButton("Copy report", [this] { copyReport(document_, {diagnostic_}); }));
  return footer;
}

QHBoxLayout* Callout::addSection(const QString& title) {
  auto* heading = new QHBoxLayout;
  heading->addWidget(plainLabel(title, TextRole::Caption), 1);
  body_->addSpacing(6);
  body_->addLayout(heading);
  return heading;
}

void Callout::addText(const std::string& text, const std::vector<std::string>& details) {
  if (!text.empty()) body_->addWidget(fitted(plainLabel(sentence(document_, text))));
  if (!details.empty())
    body_->addWidget(fitted(plainLabel(withWholeShapes(qs(joined(details, "\n"))), TextRole::Muted)));
}

void Callout::addCause(const Cause& cause) {
  addText(cause.message, cause.details);
  const Model& model = *document_.model();
  if (cause.node == diagnostic_.node || !model.contains(cause.node)) return;
  const QString name = fontMetrics().elidedText(qs(printable(model.displayName(cause.node))), Qt::ElideLeft, 280);
  QPushButton* button =
      linkButton("Go to " + withoutMnemonics(name), [this, node = cause.node] { document_.reveal({node}); });
  body_->addWidget(button, 0, Qt::AlignLeft);
}

void Callout::addFix(const Fix& fix) {
  const bool isFirst = &fix == &diagnostic_.fixes.front();
  addText((isFirst ? "" : "Or: ") + fix.edit.title + (fix.isCertain() ? "" : " (a guess)"), {});
  for (const std::string& line : assumptionLines(fix)) addText(line, {});

  auto* changes = new ChangesView;
  changes->hide();
  QPushButton* preview = linkButton("Show what changes", [] {});
  connect(preview, &QPushButton::clicked, this, [this, preview, changes, edit = fix.edit] {
    preview->setEnabled(false);
    document_.jobs().start<std::vector<Change>>(
        "Trying: " + qs(edit.title), changes,
        [edit, model = document_.model()](const Progress& progress) {
          return edit.apply(model, progress).map([&](const ModelPtr& edited) {
            return describeChanges(*model, *edited);
          });
        },
        [this, preview, changes](Result<std::vector<Change>> found) {
          preview->setEnabled(true);
          if (!found) return emit document_.failed(qs(found.error().message));
          changes->setChanges(std::move(*found));
          changes->show();
          preview->hide();
          updateGeometry();
        });
  });
  if (isFirst) {
    whatToDo_->addWidget(preview);
  } else {
    auto* row = new QHBoxLayout;
    row->addWidget(preview);
    row->addWidget(
        linkButton("Apply this", [this, edit = fix.edit] { document_.apply(edit, Document::EditOrigin::Repair); }));
    row->addStretch();
    body_->addLayout(row);
  }
  body_->addWidget(changes);
}

void Callout::addAdaptations() {
  const ModelPtr model = document_.model();
  if (diagnostic_.code == codes::unknownFeed && diagnostic_.runtimeMessage.empty()) {
    const auto leaveOut = [this, model] { document_.setFeedPlan(withoutUnknownFeeds(document_.feedPlan(), *model)); };
    body_->addWidget(linkButton("Leave out what is no input", leaveOut), 0, Qt::AlignLeft);
  }
  if (!model->contains(diagnostic_.value)) return;
  const std::string name = model->value(diagnostic_.value).name;
  const auto given = document_.feedPlan().given.find(name);
  if (given == document_.feedPlan().given.end() || !given->second.isTensor()) return;
  const Tensor fed = given->second.tensor;
  for (const Adaptation& adaptation : adaptationsFor(*model, diagnostic_.value, fed)) {
    const QString title = fontMetrics().elidedText(qs(printable(adaptation.title)), Qt::ElideMiddle, cardWidth - 50);
    body_->addWidget(linkButton(withoutMnemonics(title),
                                [this, adaptation] { adaptFeed(document_, diagnostic_.value, adaptation); }),
                     0, Qt::AlignLeft);
  }
}

void Callout::addTargetActions() {
  if (diagnostic_.code == codes::sizeProfile) {
    const auto copy = [this] { QGuiApplication::clipboard()->setText(qs(diagnostic_.details.front())); };
    body_->addWidget(linkButton("Copy the command", copy), 0, Qt::AlignLeft);
  }
  const bool isDeadEnd = diagnostic_.code == codes::refusedByTarget && diagnostic_.fixes.empty();
  if (!isDeadEnd || !computesBefore(*document_.model(), {diagnostic_.node})) return;
  auto* row = new QHBoxLayout;
  for (const Edit& half : {keepBefore({diagnostic_.node}), keepFrom({diagnostic_.node})})
    row->addWidget(linkButton(qs(half.title), [this, half] { document_.apply(half); }));
  row->addStretch();
  body_->addLayout(row);
}

void Callout::addPassSwitch() {
  ProviderConfig config = document_.providerConfig();
  const Passes passes = optimizer::blamedPasses(diagnostic_);
  if (passes.empty()) return;
  std::ranges::copy(passes, std::back_inserter(config.disabledPasses));
  QPushButton* button = linkButton(passes.size() == 1 ? "Turn the pass off and run" : "Turn the passes off and run",
                                   [&document = document_, config] {
                                     document.borrowProvider(config);
                                     document.run();
                                   });
  body_->addWidget(button, 0, Qt::AlignLeft);
}

void Callout::addSourceLines() {
  const std::vector<SourceLine> lines = sourceLines(*document_.model(), diagnostic_);
  if (!lines.empty()) addSection("In the source");
  for (const SourceLine& source : lines) {
    QLabel* place = fitted(plainLabel(qs(printable(source.place())), TextRole::Muted));
    place->setToolTip(plainToolTip(qs(printable(source.file))));
    body_->addWidget(place);
    if (!source.code.empty()) body_->addWidget(fitted(plainLabel(qs(printable(source.code)), TextRole::Code)));
  }
}

void Callout::addRuntimeMessage() {
  if (diagnostic_.runtimeMessage.empty()) return;
  QHBoxLayout* heading =
      addSection(qs(diagnostic_.runtimeName.empty() ? "The runtime" : diagnostic_.runtimeName) + " said");
  const QString whole = qs(diagnostic_.runtimeMessage).trimmed();
  QLabel* quote = fitted(plainLabel(qs(runtimeGist(diagnostic_.runtimeMessage)), TextRole::Quote));
  body_->addWidget(quote);
  if (!quote->text().startsWith(u'…')) return;
  QPushButton* expand = linkButton("Show all", [this, quote, whole] {
    quote->setText(whole);
    updateGeometry();
  });
  connect(expand, &QPushButton::clicked, expand, &QWidget::hide);
  heading->addWidget(expand);
}

}  // namespace onnxscope

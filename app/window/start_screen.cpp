#include "app/window/start_screen.h"

#include <QDir>
#include <QLabel>
#include <QPushButton>
#include <QVBoxLayout>

#include "app/style/controls.h"
#include "app/style/text.h"
#include "app/window/examples.h"

namespace onnxscope {
namespace {

constexpr int recentWidth = 320;
constexpr int exampleWidth = 480;

QPushButton* card(const QString& title, const QString& detail, int width) {
  auto* button = new QPushButton;
  button->setProperty("role", "card");
  button->setAccessibleName(title);
  button->setAccessibleDescription(detail);
  button->setCursor(Qt::PointingHandCursor);
  button->setFixedSize(width, 56);
  auto* layout = new QVBoxLayout(button);
  layout->setContentsMargins(14, 9, 14, 9);
  layout->setSpacing(0);
  for (const auto& [text, role] : {std::pair(title, TextRole::Heading), std::pair(detail, TextRole::Muted)}) {
    QLabel* label = plainLabel(button->fontMetrics().elidedText(text, Qt::ElideMiddle, width - 40), role);
    label->setWordWrap(false);
    label->setAttribute(Qt::WA_TransparentForMouseEvents);
    layout->addWidget(label);
  }
  return button;
}

QVBoxLayout* column(const QString& title) {
  auto* layout = new QVBoxLayout;
  layout->setSpacing(8);
  layout->addWidget(plainLabel(title, TextRole::Heading));
  return layout;
}

}  // namespace

StartScreen::StartScreen(QStringList recentFiles) : recentFiles_(std::move(recentFiles)) { setAccessibleName("Start"); }

// Built when first shown, since a window that was given a model never needs it.
void StartScreen::showEvent(QShowEvent*) {
  if (layout() == nullptr) build();
}

void StartScreen::build() {
  auto* logo = new QLabel;
  logo->setPixmap(QIcon(":/onnxscope.svg").pixmap(QSize(60, 60), devicePixelRatioF()));
  QLabel* name = plainLabel("onnxscope", TextRole::Title);
  name->setStyleSheet("font-size: 26px");
  auto* words = new QVBoxLayout;
  words->setSpacing(0);
  words->addWidget(name);
  words->addWidget(plainLabel("See where an ONNX model fails, read why, and export one that works.", TextRole::Muted));
  QPushButton* open = primaryButton("Open a Model…", [this] { emit openRequested(); });
  open->setMinimumSize(150, 36);
  auto* head = new QHBoxLayout;
  head->setSpacing(14);
  head->addWidget(logo);
  head->addLayout(words, 1);
  head->addWidget(open);

  auto* grid = new QGridLayout(this);
  grid->setSpacing(32);
  grid->addLayout(head, 1, 1, 1, 2);
  grid->addLayout(makeRecentColumn(), 2, 1);
  grid->addLayout(makeExampleColumn(), 2, 2);
  grid->setColumnMinimumWidth(1, recentWidth);
  for (const int edge : {0, 3}) {
    grid->setColumnStretch(edge, 1);
    grid->setRowStretch(edge, 2 + edge / 3);
  }
  setFocusProxy(open);
  open->setFocus();
}

QVBoxLayout* StartScreen::makeRecentColumn() {
  QVBoxLayout* layout = column("Recent");
  const QStringList paths = recentFiles_.mid(0, std::ssize(storyExamples()));
  for (const QString& path : paths) {
    QPushButton* button = card(QFileInfo(path).fileName(), QFileInfo(path).path(), recentWidth);
    connect(button, &QPushButton::clicked, this, [this, path] { emit fileChosen(path); });
    layout->addWidget(button);
  }
  if (paths.empty()) {
    layout->addWidget(
        plainLabel("Models that you open appear here. You can also drop one on this window.", TextRole::Muted));
  }
  layout->addStretch();
  return layout;
}

QVBoxLayout* StartScreen::makeExampleColumn() {
  QVBoxLayout* layout = column("Try an example");
  for (const Example& example : storyExamples()) {
    QPushButton* button = card(example.title, example.summary, exampleWidth);
    button->setObjectName(example.name);
    connect(button, &QPushButton::clicked, this, [this, &example] { emit exampleChosen(example.name); });
    layout->addWidget(button);
  }
  return layout;
}

}  // namespace onnxscope

#include "moc_start_screen.cpp"

#include "app/window/opener.h"

#include <QAction>
#include <QDropEvent>
#include <QFileInfo>
#include <QMenu>
#include <QMessageBox>
#include <QMimeData>
#include <QPushButton>
#include <QRegularExpression>
#include <QToolBar>

#include "app/document/document.h"
#include "app/panels/inputs/feed_actions.h"
#include "app/panels/inputs/sample_bar.h"
#include "app/services/recording.h"
#include "app/style/actions.h"
#include "app/style/text.h"
#include "app/style/theme.h"
#include "app/widgets/file_prompt.h"
#include "app/window/editing/export_dialog.h"
#include "app/window/examples.h"
#include "app/window/features/features.h"
#include "app/window/notice_bar.h"
#include "app/window/source_watch.h"
#include "app/window/storage/preferences.h"
#include "app/window/workbench.h"
#include "core/base/text.h"
#include "core/model/links.h"

namespace onnxscope {
namespace {

const QString reloadChoice = "Reload";
const QString reapplyChoice = "Apply the Edits to It";
const QString linksChoice = "Follow the Links";

}  // namespace

Opener::Opener(Workbench& workbench) : QObject(workbench.window()), workbench_(workbench) {
  QMenu* file = workbench.menu(Workbench::Menu::File);
  QAction* open = file->addAction(icon("document-open"), "&Open…", QKeySequence::Open, this, &Opener::chooseFile);
  withId("file.open", open);
  open->setIconText("Open");
  workbench.toolBar()->addAction(open);
  addRecentMenu();
  QMenu* exampleMenu = file->addMenu("Open E&xample");
  for (const Example& example : examples()) {
    QAction* action = exampleMenu->addAction(QString("%1 (%2)").arg(example.title, example.name), this,
                                             [this, &example] { showExample(example.name); });
    withId(QString("example.") + example.name, action);
  }
  workbench.addAction("file.reload", file, "Re&load", QKeySequence("Ctrl+R"), [this] { reload(); });
  file->addSeparator();
  workbench.window()->setAcceptDrops(true);
  workbench.window()->installEventFilter(this);
  Document& document = workbench.document();
  connect(new SourceWatch(document, this), &SourceWatch::changed, this, [this] {
    isOutdated_ = true;
    offerNewFile();
  });
  // The right offer depends on whether there are edits.
  connect(&document, &Document::modelChanged, this, &Opener::offerNewFile);
  for (const auto signal : {&Document::opened, &Document::reloaded})
    connect(&document, signal, this, &Opener::renewOffers);
}

void Opener::addRecentMenu() {
  QMenu* recent = workbench_.menu(Workbench::Menu::File)->addMenu("Open &Recent");
  recent->setObjectName("Open Recent");
  connect(recent, &QMenu::aboutToShow, this, [this, recent] {
    recent->clear();
    for (const QString& path : preferences::recentFiles()) {
      recent->addAction(withoutMnemonics(path), this, [this, path] { open(path); });
    }
    if (recent->isEmpty()) return recent->addAction("No recent files")->setEnabled(false);
    recent->addSeparator();
    withId("file.forget-recent", recent->addAction("Forget These and Their Feeds", &preferences::forgetRecentFiles));
  });
}

void Opener::chooseFile() {
  const QString near = QFileInfo(preferences::recentFiles().value(0)).path();
  askForFile(workbench_.window(), "Open a Model", "ONNX models and recordings (*.onnx recording.json);;All files (*)",
             near, [this](const QString& path) { open(path); });
}

void Opener::open(const QString& path, std::function<void()> then, bool followLinks) {
  if (isRecording(path.toStdString())) return whenEditsAreSafe([=, this] { showRecording(workbench_, path); });
  whenEditsAreSafe([=, this] { workbench_.document().open(path, then, followLinks); });
}

void Opener::openExample(const QString& name, std::function<void()> then) {
  Document& document = workbench_.document();
  const auto example = findExample(name);
  const auto files = example.and_then([](const Example* found) { return unpackExample(*found); });
  if (!files) return emit document.failed(qs(files.error().message));
  open(files->model, [&document, provider = (*example)->provider, feeds = files->feeds, then = std::move(then)] {
    if (document.providerConfig().provider != provider) document.borrowProvider({.provider = provider});
    document.setFeedPlan({});
    document.loadFeeds(feeds);
    if (then) then();
  });
}

void Opener::showExample(const QString& name) {
  openExample(name, [this, name] { showFaultOfExample(workbench_, name); });
}

void Opener::reload(bool followLinks) {
  Document& document = workbench_.document();
  const auto discardAndReload = [&document, followLinks] { document.reload(followLinks); };
  if (!document.isModified()) return discardAndReload();
  QMessageBox* question = askAboutEdits(discardAndReload);
  if (isOutdated_ && !followLinks) {
    connect(question->addButton("Apply Them to the New File", QMessageBox::ActionRole), &QPushButton::clicked,
            &document, &Document::reloadWithEdits);
  }
  question->open();
}

void Opener::whenEditsAreSafe(std::function<void()> proceed) {
  if (!workbench_.document().isModified()) return proceed();
  askAboutEdits(std::move(proceed))->open();
}

QMessageBox* Opener::askAboutEdits(std::function<void()> proceed) {
  Document& document = workbench_.document();
  auto* question = new QMessageBox(workbench_.window());
  question->setAttribute(Qt::WA_DeleteOnClose);
  question->setWindowTitle("Unsaved Edits");
  question->setTextFormat(Qt::PlainText);
  question->setText(QFileInfo(document.path()).fileName() + " has edits that were not exported.");
  question->setStandardButtons(QMessageBox::Save | QMessageBox::Discard | QMessageBox::Cancel);
  question->button(QMessageBox::Save)->setText("Export…");
  question->button(QMessageBox::Discard)->setText("Discard the Edits");
  connect(question, &QMessageBox::finished, this, [this, &document, proceed = std::move(proceed)](int answer) {
    if (answer == QMessageBox::Discard) proceed();
    if (answer != QMessageBox::Save) return;
    auto* dialog = new ExportDialog(document, workbench_.window());
    connect(&document, &Document::exported, dialog, proceed);
    dialog->open();
  });
  return question;
}

void Opener::offerNewFile() {
  if (!isOutdated_) return;
  Document& document = workbench_.document();
  NoticeBar& notices = workbench_.notices();
  for (const QString& choice : {reloadChoice, reapplyChoice}) notices.withdraw(choice);
  const QString news = QFileInfo(document.path()).fileName() + " has changed on disk.";
  if (!document.isModified()) return notices.offer(news, reloadChoice, [this] { reload(); });
  notices.offer(news + " Your edits were made to the old file.", reapplyChoice,
                [&document] { document.reloadWithEdits(); });
}

// What was offered for the file before does not apply to this one.
void Opener::renewOffers() {
  isOutdated_ = false;
  for (const QString& choice : {reloadChoice, reapplyChoice, linksChoice}) workbench_.notices().withdraw(choice);
  const std::vector<std::string> links = unfollowedLinks(*workbench_.document().model());
  if (links.empty()) return;
  workbench_.notices().offer("Weights were not read, because they are behind links that leave the model's folder: " +
                                 qs(printable(listed(links, "and", 3))),
                             linksChoice, [this] { reload(true); });
}

bool Opener::eventFilter(QObject*, QEvent* event) {
  if (event->type() != QEvent::DragEnter && event->type() != QEvent::Drop) return false;
  auto* dropped = static_cast<QDropEvent*>(event);
  const QList<QUrl> urls = dropped->mimeData()->urls();
  if (urls.empty() || !urls.front().isLocalFile()) return false;
  dropped->acceptProposedAction();
  if (event->type() == QEvent::DragEnter) return true;

  // Feeds that come with a model are for that model.
  QStringList paths;
  for (const QUrl& url : urls) paths << url.toLocalFile();
  qsizetype model = paths.indexOf(QRegularExpression(".*\\.onnx", QRegularExpression::CaseInsensitiveOption));
  const bool isOfRecording =
      paths.front().endsWith("/recording.json") || QFileInfo::exists(paths.front() + "/recording.json");
  if (model < 0 && (isOfRecording || !workbench_.document().model())) model = 0;
  const QString modelPath = model < 0 ? QString() : paths.takeAt(model);
  const auto feed = [this, paths] {
    if (areSamples(workbench_.document(), paths)) return feedSamples(workbench_.document(), paths, workbench_.window());
    for (const QString& path : paths) feedFromFile(workbench_.document(), path, {}, workbench_.window());
  };
  if (model < 0) {
    feed();
  } else {
    open(modelPath, feed);
  }
  return true;
}

}  // namespace onnxscope

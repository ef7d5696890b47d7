#include "app/window/source_watch.h"

#include <QFileInfo>

#include "app/document/document.h"
#include "app/style/text.h"
#include "core/model/own_files.h"

namespace onnxscope {
namespace {

// A model may have a file for each weight, and watches are scarce. An export rewrites them all.
constexpr int mostDataFilesWatched = 32;

}  // namespace

SourceWatch::SourceWatch(Document& document, QObject* parent) : QObject(parent), document_(document) {
  settled_.setSingleShot(true);
  settled_.setInterval(500);
  connect(&settled_, &QTimer::timeout, this, &SourceWatch::check);
  connect(&watcher_, &QFileSystemWatcher::fileChanged, &settled_, qOverload<>(&QTimer::start));
  // Other files in a busy folder must not put the check off for ever.
  connect(&watcher_, &QFileSystemWatcher::directoryChanged, this, [this] {
    if (!settled_.isActive()) settled_.start();
  });
  connect(&document, &Document::opened, this, &SourceWatch::takeAsSeen);
  connect(&document, &Document::reloaded, this, &SourceWatch::takeAsSeen);
  // Our own export is no news, however long it then takes to reload.
  connect(&document, &Document::exported, this, [this] {
    if (QFileInfo(document_.exportPath()) == QFileInfo(document_.path())) takeAsSeen();
  });
}

void SourceWatch::takeAsSeen() {
  const QStringList watched = watcher_.files() + watcher_.directories();
  if (!watched.empty()) watcher_.removePaths(watched);
  files_ = QStringList{document_.path()};
  for (const std::string& path : dataFilesOf(*document_.originalModel())) {
    if (files_.size() <= mostDataFilesWatched) files_ << qs(path);
  }
  seen_ = timesOfChange();
  // The folder too, since a file that is replaced drops out of the watch.
  watcher_.addPath(QFileInfo(document_.path()).path());
  for (const QString& path : files_) {
    if (QFileInfo::exists(path)) watcher_.addPath(path);
  }
}

QList<QDateTime> SourceWatch::timesOfChange() const {
  QList<QDateTime> times;
  for (const QString& path : files_) times << QFileInfo(path).lastModified();
  return times;
}

void SourceWatch::check() {
  if (!QFileInfo::exists(document_.path()) || timesOfChange() == seen_) return;
  takeAsSeen();
  emit changed();
}

}  // namespace onnxscope

#include "moc_source_watch.cpp"

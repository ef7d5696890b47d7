#include "app/window/source_watch.h"

#include <QFileInfo>

#include "app/document/document.h"

namespace onnxscope {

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
  const QFileInfo file(document_.path());
  // The folder too, since a file that is replaced drops out of the watch.
  watcher_.addPaths({file.filePath(), file.path()});
  seen_ = file.lastModified();
}

void SourceWatch::check() {
  const QFileInfo file(document_.path());
  if (!file.exists() || file.lastModified() == seen_) return;
  takeAsSeen();
  emit changed();
}

}  // namespace onnxscope

#include "moc_source_watch.cpp"

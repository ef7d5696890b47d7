#include "app/window/storage/stored_edits.h"

#include <QDir>
#include <QUuid>

#include "app/style/text.h"
#include "app/window/storage/preferences.h"
#include "core/model/own_files.h"
#include "core/passes/by_hand/reapply.h"

namespace onnxscope {
namespace {

// The names hold the format's version.
const QString wholeCopySuffix = "edits-1.onnx";
const QString patchSuffix = "edits-2-";

QDateTime timeOfEdits(const QString& path) {
  return QFileInfo(path.endsWith(wholeCopySuffix) ? path : path + "/patch").lastModified();
}

// Empty if there is none.
std::string dataFileNewerThan(const QDateTime& time, const Model& model) {
  for (const std::string& path : dataFilesOf(model)) {
    if (QFileInfo(qs(path)).lastModified() > time) return path;
  }
  return {};
}

// Release 0.1 stored the edited model, whose external data lies beside the original, and nothing of the original.
Result<ModelPtr> readWholeCopy(const QString& path, const Model& model, const LoadOptions& options) {
  QFile file(path);
  if (!file.open(QIODevice::ReadOnly)) return fail("Cannot read {}.", path.toStdString());
  const QByteArray bytes = file.readAll();
  const Result<ModelPtr> copy =
      parseModel({bytes.constData(), static_cast<size_t>(bytes.size())}, model.path(), options);
  if (!copy) return copy;
  if (const std::string data = dataFileNewerThan(timeOfEdits(path), **copy); !data.empty()) {
    return fail(
        "The edits cannot be recovered: they need the old weights, and {} has been written since. The edited "
        "graph is in {}.",
        data, path.toStdString());
  }
  return withIdsOf(model, **copy);
}

}  // namespace

StoredEdits::StoredEdits(const QString& path) : path_(path), lock_(path + ".lock"), folder_(path.toStdString()) {
  // Age and process ids prove nothing. A live owner also holds a lock of the system's, which keeps this one from us.
  lock_.setStaleLockTime(1);
  lock_.tryLock();
}

std::shared_ptr<StoredEdits> StoredEdits::create(const QString& modelPath) {
  const QString name = patchSuffix + QUuid::createUuid().toString(QUuid::Id128);
  return std::make_shared<StoredEdits>(preferences::modelFile(modelPath, name));
}

std::shared_ptr<StoredEdits> StoredEdits::claimAbandoned(const QString& modelPath) {
  const QFileInfo stem(preferences::modelFile(modelPath, patchSuffix));
  QStringList paths;
  for (const QFileInfo& folder : stem.dir().entryInfoList({stem.fileName() + "*"}, QDir::Dirs, QDir::Time))
    paths << folder.filePath();
  if (const QString copy = preferences::modelFile(modelPath, wholeCopySuffix); QFile::exists(copy)) paths << copy;
  for (const QString& path : paths) {
    auto edits = std::make_shared<StoredEdits>(path);
    if (!edits->lock_.isLocked()) continue;
    if (timeOfEdits(path).isValid()) return edits;
    // The crash came during the first write.
    edits->remove();
  }
  return nullptr;
}

Result<> StoredEdits::write(const Model& original, const Model& edited) {
  return makePatch(original, edited).and_then([this](const Patch& patch) { return folder_.write(patch); });
}

void StoredEdits::remove() {
  if (path_.endsWith(wholeCopySuffix)) {
    QFile::remove(path_);
  } else {
    QDir(path_).removeRecursively();
  }
  folder_ = PatchFolder(path_.toStdString());
}

bool StoredEdits::areOlderThan(const Model& model) const {
  const QDateTime time = timeOfEdits(path_);
  return QFileInfo(qs(model.path())).lastModified() > time || !dataFileNewerThan(time, model).empty();
}

Edit StoredEdits::recovery(LoadOptions options) const {
  return {"Recover unsaved edits", [path = path_, options](const ModelPtr& model) {
            if (path.endsWith(wholeCopySuffix)) return readWholeCopy(path, *model, options);
            return reapplyEdits([&] { return PatchFolder(path.toStdString()).read(); }).apply(model);
          }};
}

}  // namespace onnxscope

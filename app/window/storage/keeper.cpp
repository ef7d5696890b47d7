#include "app/window/storage/keeper.h"

#include <QDateTime>
#include <QFile>
#include <QFileInfo>

#include "app/document/document.h"
#include "app/style/text.h"
#include "app/window/notice_bar.h"
#include "app/window/opener.h"
#include "app/window/storage/model_memory.h"
#include "app/window/storage/preferences.h"
#include "app/window/workbench.h"
#include "core/base/atomic_file.h"
#include "core/model/load.h"
#include "core/model/model.h"
#include "core/model/save.h"

namespace onnxscope {
namespace {

// The file is a plain ONNX model whose external data lies beside the original; its name holds the format version.
QString editsFile(const QString& modelPath) { return preferences::modelFile(modelPath, "edits-1.onnx"); }

Edit recoveredEdits(const QString& file, const std::string& modelPath) {
  return {"Recover unsaved edits", [file, modelPath](const ModelPtr&) -> Result<ModelPtr> {
            QFile edits(file);
            if (!edits.open(QIODevice::ReadOnly)) return fail("Cannot read {}.", file.toStdString());
            const QByteArray bytes = edits.readAll();
            return parseModel({bytes.constData(), static_cast<size_t>(bytes.size())}, modelPath);
          }};
}

}  // namespace

Keeper::Keeper(Workbench& workbench, Opener& opener) : workbench_(workbench), document_(workbench.document()) {
  writer_.setMaxThreadCount(1);
  connect(&document_, &Document::providerChanged, this,
          [this] { preferences::setProvider(document_.providerConfig()); });
  connect(&document_, &Document::opened, this, [this] {
    writer_.waitForDone();
    path_.clear();
    hasSavedEdits_ = false;
    preferences::addRecentFile(document_.path());
    restoreFeeds();
    path_ = document_.path();
    offerRecovery();
  });
  connect(&document_, &Document::feedsChanged, this, &Keeper::saveFeeds);
  connect(&document_, &Document::breakpointsChanged, this, &Keeper::saveFeeds);
  connect(&document_, &Document::modelChanged, this, &Keeper::saveEdits);
  connect(&document_, &Document::exported, this, &Keeper::saveEdits);
  connect(&opener, &Opener::editsDiscarded, this, &Keeper::forgetEdits);
}

Keeper::~Keeper() { writer_.waitForDone(); }

void Keeper::restoreFeeds() {
  auto memory = readModelMemory(preferences::modelFile(document_.path(), "feeds").toStdString());
  if (!memory) return emit document_.failed(qs(memory.error().message));
  const Model& model = *document_.model();
  std::set<NodeId> breakpoints;
  for (const std::string& name : memory->breakpoints) {
    if (const NodeId node = model.findNode(name)) breakpoints.insert(node);
  }
  document_.setBreakpoints(std::move(breakpoints));

  FeedPlan& plan = memory->plan;
  std::map<std::string, std::string> tooLarge;
  std::erase_if(plan.origins, [&](const auto& origin) {
    return !plan.given.contains(origin.first) && tooLarge.insert(origin).second;
  });
  if (plan != FeedPlan{}) document_.setFeedPlan(std::move(plan));
  for (const auto& [name, file] : tooLarge) {
    if (const ValueId input = model.findValue(name); input && QFileInfo::exists(qs(file)))
      document_.loadFeeds(qs(file), input);
  }
}

void Keeper::saveFeeds() {
  if (path_.isEmpty()) return;
  ModelMemory memory{document_.feedPlan()};
  for (const NodeId node : document_.breakpoints()) memory.breakpoints.push_back(document_.model()->displayName(node));
  writer_.start([memory = std::move(memory), file = preferences::modelFile(path_, "feeds")] {
    // Losing this costs a few clicks, which is not worth an interruption.
    if (memory == ModelMemory{} || !writeModelMemory(file.toStdString(), memory)) QFile::remove(file);
  });
}

void Keeper::offerRecovery() {
  const QString file = editsFile(path_);
  if (!QFileInfo::exists(file)) return;
  const bool isOlder = QFileInfo(file).lastModified() < QFileInfo(path_).lastModified();
  workbench_.notices().offer(QString("Edits to this model were never exported.") +
                                 (isOlder ? " They were made to an older version of it." : ""),
                             "Recover Them",
                             [this, file] { document_.apply(recoveredEdits(file, path_.toStdString())); });
}

void Keeper::saveEdits() {
  if (!document_.isModified()) return forgetEdits();
  hasSavedEdits_ = true;
  writer_.start([this, turn = ++newestEdits_, model = document_.model(), file = editsFile(path_).toStdString()] {
    // A large model takes longer to write than to edit.
    if (turn != newestEdits_) return;
    const auto saved =
        serializeModel(*model).and_then([&](const std::string& bytes) { return writeFile(file, bytes); });
    if (saved) return;
    QMetaObject::invokeMethod(this, [this, why = saved.error().message] {
      emit document_.noticed("These edits would not survive a crash: " + qs(why));
    });
  });
}

// Edits from before a crash stay until new ones replace them.
void Keeper::forgetEdits() {
  if (std::exchange(hasSavedEdits_, false)) writer_.start([file = editsFile(path_)] { QFile::remove(file); });
}

}  // namespace onnxscope

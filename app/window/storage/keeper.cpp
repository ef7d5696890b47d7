#include "app/window/storage/keeper.h"

#include <QDateTime>
#include <QFile>
#include <QFileInfo>

#include "app/document/document.h"
#include "app/panels/investigation/new_window.h"
#include "app/style/text.h"
#include "app/window/notice_bar.h"
#include "app/window/storage/preferences.h"
#include "core/model/load.h"
#include "core/model/model.h"
#include "core/model/save.h"

namespace onnxscope {
namespace {

const QString recoverChoice = "Recover Them";

// The file is a plain ONNX model whose external data lies beside the original; its name holds the format version.
QString editsFile(const QString& modelPath) { return preferences::modelFile(modelPath, "edits-1.onnx"); }

Edit recoveredEdits(const QString& file, const std::string& modelPath, LoadOptions options) {
  return {"Recover unsaved edits", [=](const ModelPtr&) -> Result<ModelPtr> {
            QFile edits(file);
            if (!edits.open(QIODevice::ReadOnly)) return fail("Cannot read {}.", file.toStdString());
            const QByteArray bytes = edits.readAll();
            return parseModel({bytes.constData(), static_cast<size_t>(bytes.size())}, modelPath, options);
          }};
}

}  // namespace

void Keeper::Writer::replace(std::function<void()> write) {
  if (isObsolete_) *isObsolete_ = true;
  isObsolete_ = std::make_shared<std::atomic<bool>>();
  thread_.start([isObsolete = isObsolete_, write = std::move(write)] {
    if (!*isObsolete) write();
  });
}

void Keeper::Writer::then(std::function<void()> work) {
  isObsolete_.reset();
  thread_.start(std::move(work));
}

Keeper::Keeper(Document& document, NoticeBar& notices) : document_(document), notices_(notices) {
  connect(&document_, &Document::providerChosen, this,
          [this] { preferences::setProvider(document_.providerConfig()); });
  connect(&document_, &Document::opened, this, &Keeper::followOpenedModel);
  connect(&document_, &Document::feedsChanged, this, &Keeper::saveFeeds);
  connect(&document_, &Document::breakpointsChanged, this, &Keeper::saveFeeds);
  connect(&document_, &Document::modelChanged, this, &Keeper::saveEdits);
  connect(&document_, &Document::exported, this, &Keeper::saveEdits);
}

void Keeper::followOpenedModel() {
  // Only now, since the edits stay in the window if the other file cannot be read.
  forgetEdits();
  notices_.withdraw(recoverChoice);
  path_.clear();
  const QString path = document_.path();
  if (isTemporaryModel(path)) return;
  feedsWriter_.wait();
  preferences::addRecentFile(path);
  restoreFeeds(path);
  path_ = path;
  editsWriter_.then([this] { QMetaObject::invokeMethod(this, &Keeper::offerRecovery); });
}

void Keeper::restoreFeeds(const QString& path) {
  auto memory = readModelMemory(preferences::modelFile(path, "feeds").toStdString());
  stored_ = memory.value_or(ModelMemory{});
  if (!memory) return emit document_.noticed(qs(memory.error().message));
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
  feedsWriter_.replace([this, memory = std::move(memory), file = preferences::modelFile(path_, "feeds")] {
    if (std::exchange(stored_, memory) == memory) return;
    // Losing this costs a few clicks, which is not worth an interruption.
    if (memory == ModelMemory{} || !writeModelMemory(file.toStdString(), memory)) QFile::remove(file);
  });
}

void Keeper::offerRecovery() {
  const QString file = editsFile(path_);
  if (path_.isEmpty() || hasSavedEdits_ || !QFileInfo::exists(file)) return;
  const bool isOlder = QFileInfo(file).lastModified() < QFileInfo(path_).lastModified();
  const QString remark = isOlder ? " They were made to an older version of it." : "";
  const auto recover = [this, file] {
    document_.apply(recoveredEdits(file, path_.toStdString(), {.followLinks = document_.followsLinks()}));
  };
  const auto discard = [this, file] { editsWriter_.then([file] { QFile::remove(file); }); };
  notices_.offer("Edits to this model were never exported." + remark, recoverChoice, recover, discard);
}

void Keeper::saveEdits() {
  if (path_.isEmpty() || !document_.isModified()) return forgetEdits();
  hasSavedEdits_ = true;
  notices_.withdraw(recoverChoice);
  editsWriter_.replace([this, model = document_.model(), file = editsFile(path_).toStdString()] {
    const auto saved = writeSerialized(*model, file);
    if (saved) return;
    QMetaObject::invokeMethod(this, [this, why = saved.error().message] {
      emit document_.noticed("These edits would not survive a crash: " + qs(why));
    });
  });
}

// Edits from before a crash stay until they are discarded, or new ones replace them.
void Keeper::forgetEdits() {
  if (std::exchange(hasSavedEdits_, false)) editsWriter_.replace([file = editsFile(path_)] { QFile::remove(file); });
}

}  // namespace onnxscope

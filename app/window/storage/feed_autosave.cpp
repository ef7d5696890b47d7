#include "app/window/storage/feed_autosave.h"

#include <QFile>

#include <future>

#include "app/document/document.h"
#include "app/document/job_list.h"
#include "app/style/text.h"
#include "app/window/storage/preferences.h"
#include "core/model/model.h"

namespace onnxscope {
namespace {

const QString restoringFeeds = "Reading the remembered feeds";

}  // namespace

FeedAutosave::FeedAutosave(Document& document) : document_(document) {
  document_.makeRunsWaitFor(restoringFeeds);
  connect(&document_, &Document::feedsChanged, this, &FeedAutosave::save);
  connect(&document_, &Document::breakpointsChanged, this, &FeedAutosave::save);
}

void FeedAutosave::follow(const QString& modelPath) {
  file_ = modelPath.isEmpty() ? QString() : preferences::modelFile(modelPath, "feeds");
  if (file_.isEmpty()) return;
  // The writer reads it, since it may still be writing that very file.
  const auto read = std::make_shared<std::promise<Result<ModelMemory>>>();
  writer_.then([this, read, file = file_.toStdString()] {
    Result<ModelMemory> memory = readModelMemory(file);
    stored_ = memory.value_or(ModelMemory{});
    read->set_value(std::move(memory));
  });
  document_.jobs().start<ModelMemory>(
      restoringFeeds, this, [read](const Progress&) { return read->get_future().get(); },
      [this](Result<ModelMemory> memory) {
        if (!memory) return emit document_.noticed(qs(memory.error().message));
        restore(std::move(*memory));
      });
}

void FeedAutosave::restore(ModelMemory memory) {
  const Model& model = *document_.model();
  FeedPlan& plan = memory.plan;
  std::map<std::string, std::string> notCopied;
  for (const auto& origin : plan.origins) {
    if (!plan.given.contains(origin.first)) notCopied.insert(origin);
  }
  for (const auto& [name, file] : notCopied) plan.origins.erase(name);
  if (document_.restoreFeedPlan(std::move(plan))) {
    for (const auto& [name, file] : notCopied) {
      const ValueId input = model.findValue(name);
      if (input && !document_.feedPlan().given.contains(name) && QFile::exists(qs(file)))
        document_.loadFeeds(qs(file), input);
    }
  }
  std::set<NodeId> breakpoints = document_.breakpoints();
  for (const std::string& name : memory.breakpoints) {
    if (const NodeId node = model.findNode(name)) breakpoints.insert(node);
  }
  document_.setBreakpoints(std::move(breakpoints));
}

void FeedAutosave::save() {
  if (file_.isEmpty() || document_.jobs().isRunning(restoringFeeds)) return;
  ModelMemory memory{document_.feedPlan()};
  for (const NodeId node : document_.breakpoints()) memory.breakpoints.push_back(document_.model()->displayName(node));
  writer_.replace([this, memory = std::move(memory), file = file_] {
    if (std::exchange(stored_, memory) == memory) return;
    // Losing this costs a few clicks, which is not worth an interruption.
    if (memory == ModelMemory{} || !writeModelMemory(file.toStdString(), memory)) QFile::remove(file);
  });
}

}  // namespace onnxscope

#include "app/widgets/viewer/latest_task.h"

#include <QFutureWatcher>
#include <QtConcurrentRun>

namespace onnxscope {

void LatestTask::start(int64_t elements, Work work) {
  constexpr int64_t fewElements = 200'000;
  cancel();
  if (elements <= fewElements) return work()();
  waiting_ = std::move(work);
  startWaiting();
}

void LatestTask::cancel() {
  waiting_ = {};
  wanted_ = false;
}

void LatestTask::startWaiting() {
  if (busy_ || !waiting_) return;
  busy_ = wanted_ = true;
  auto* watcher = new QFutureWatcher<std::function<void()>>(this);
  connect(watcher, &QFutureWatcherBase::finished, this, [this, watcher] {
    watcher->deleteLater();
    busy_ = false;
    // Work that threw, for want of memory, counts as cancelled.
    if (std::exchange(wanted_, false) && !watcher->isCanceled()) watcher->result()();
    startWaiting();
  });
  watcher->setFuture(QtConcurrent::run(std::exchange(waiting_, {})));
}

}  // namespace onnxscope

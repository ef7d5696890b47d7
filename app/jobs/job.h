#pragma once

#include <QObject>
#include <QThreadPool>

#include <atomic>
#include <memory>

#include "core/base/guarded.h"
#include "core/base/progress.h"

namespace onnxscope {

// Background work of which only the newest request counts: starting it again cancels what was under way, and drops
// that result.
class Job : public QObject {
  Q_OBJECT

 public:
  explicit Job(QObject* parent = nullptr);
  // Cancels the work and waits for it.
  ~Job() override;

  // `work` runs on another thread, so it must own what it reads. `done` is called on this one, unless it is cancelled.
  template <class T>
  void start(std::function<Result<T>(const Progress&)> work, std::function<void(Result<T>)> done) {
    const auto result = std::make_shared<Result<T>>(cancelled());
    launch([result, work = std::move(work)](
               const Progress& progress) { *result = guarded([&] { return orThrow(work(progress)); }); },
           [result, done = std::move(done)] { done(std::move(*result)); });
  }

  void cancel();
  bool isRunning() const { return isCancelled_ != nullptr; }

 signals:
  // It started, finished or was cancelled.
  void changed();
  // The fraction is negative when the length of the stage is unknown.
  void progressed(QString stage, double fraction);

 private:
  void launch(std::function<void(const Progress&)> work, std::function<void()> done);
  void abandon();

  std::shared_ptr<std::atomic<bool>> isCancelled_;  // Of the request under way.
  QThreadPool threads_;
};

// Whether a job that belongs to `owner`, or to anything within it, is running.
bool hasRunningJob(const QObject& owner);

}  // namespace onnxscope

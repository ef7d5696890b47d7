#pragma once

#include <QObject>

#include <functional>
#include <map>
#include <memory>

#include "core/base/progress.h"
#include "core/base/result.h"

class QThreadPool;

namespace onnxscope {

// Background work. A job is a function of values that it owns; its result arrives on the window's thread.
// Starting a job cancels the previous one of the same name, whose result is dropped: the newest request wins.
class Jobs : public QObject {
  Q_OBJECT

 public:
  explicit Jobs(QObject* parent = nullptr);
  // Cancels all jobs and waits for them.
  ~Jobs() override;

  // `name` is shown in the status bar: "Running". `done` is called unless the job is cancelled or `context` is gone.
  template <class T>
  void start(const QString& name, QObject* context, std::function<Result<T>(const Progress&)> work,
             std::function<void(Result<T>)> done) {
    auto result = std::make_shared<Result<T>>(cancelled());
    launch(
        name, context, [result, work = std::move(work)](const Progress& progress) { *result = work(progress); },
        [result](Error error) { *result = fail(std::move(error)); },
        [result, done = std::move(done)] { done(std::move(*result)); });
  }

  void cancel(const QString& name);
  void cancelAll();
  bool isRunning(const QString& name) const;
  bool isBusy() const;

 signals:
  // A job started, finished or was cancelled.
  void changed();
  // The fraction is negative when the length of the stage is unknown.
  void progressed(QString stage, double fraction, QString job);

 private:
  struct Job;

  void launch(const QString& name, QObject* context, std::function<void(const Progress&)> work,
              std::function<void(Error)> threw, std::function<void()> done);

  std::map<QString, std::shared_ptr<Job>> running_;
  QThreadPool* pool_;
};

}  // namespace onnxscope

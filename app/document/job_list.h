#pragma once

#include <QPointer>

#include <map>

#include "app/jobs/job.h"

namespace onnxscope {

// The jobs that the status bar shows and Stop cancels, by name.
class JobList : public QObject {
  Q_OBJECT

 public:
  // As Job::start. `name` is shown in the status bar: "Running". `done` is not called once `context` is gone.
  template <class T>
  void start(const QString& name, QObject* context, std::function<Result<T>(const Progress&)> work,
             std::function<void(Result<T>)> done) {
    named(name).start<T>(std::move(work), [alive = QPointer(context), done = std::move(done)](Result<T> result) {
      if (alive) done(std::move(result));
    });
    emit progressed(name, -1, name);
  }

  void cancel(const QString& name);
  void cancelAll();
  bool isRunning(const QString& name) const;
  bool isBusy() const;

 signals:
  // A job started, finished or was cancelled.
  void changed();
  void progressed(QString stage, double fraction, QString job);

 private:
  Job& named(const QString& name);

  std::map<QString, Job> jobs_;
};

}  // namespace onnxscope

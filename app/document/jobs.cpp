#include "app/document/jobs.h"

#include <QElapsedTimer>
#include <QPointer>
#include <QThreadPool>

#include <atomic>

#include "app/style/text.h"

namespace onnxscope {

struct Jobs::Job {
  std::atomic<bool> cancelled = false;
  QElapsedTimer sinceReport;
};

Jobs::Jobs(QObject* parent) : QObject(parent), pool_(new QThreadPool(this)) {
  // Many jobs only wait for the worker, and must not hold up the others.
  pool_->setMaxThreadCount(32);
}

Jobs::~Jobs() {
  for (const auto& [name, job] : running_) job->cancelled = true;
  pool_->waitForDone();
}

void Jobs::launch(const QString& name, QObject* context, std::function<void(const Progress&)> work,
                  std::function<void(Error)> threw, std::function<void()> done) {
  const auto job = std::make_shared<Job>();
  if (const auto previous = std::exchange(running_[name], job)) previous->cancelled = true;

  const auto report = [this, job, name](std::string_view stage, double fraction) {
    if (job->sinceReport.isValid() && job->sinceReport.elapsed() < 40) return;
    job->sinceReport.start();
    QMetaObject::invokeMethod(this, [this, job, name, stage = qs(stage), fraction] {
      if (!job->cancelled) emit progressed(stage, fraction, name);
    });
  };
  auto finish = [this, job, name, context = QPointer(context), done = std::move(done)] {
    if (job->cancelled) return;
    running_.erase(name);
    if (context) done();
    emit changed();
  };
  pool_->start([this, job, report, work = std::move(work), threw = std::move(threw), finish = std::move(finish)] {
    try {
      work({.isCancelled = [job] { return job->cancelled.load(); }, .listener = report});
    } catch (const std::bad_alloc&) {
      threw({"There is not enough memory."});
    } catch (const std::exception& exception) {
      threw({exception.what()});
    }
    QMetaObject::invokeMethod(this, finish);
  });
  emit progressed(name, -1, name);
  emit changed();
}

void Jobs::cancel(const QString& name) {
  const auto entry = running_.extract(name);
  if (!entry) return;
  entry.mapped()->cancelled = true;
  emit changed();
}

void Jobs::cancelAll() {
  for (const auto& [name, job] : std::exchange(running_, {})) job->cancelled = true;
  emit changed();
}

bool Jobs::isRunning(const QString& name) const { return running_.contains(name); }

bool Jobs::isBusy() const { return !running_.empty(); }

}  // namespace onnxscope

#include "moc_jobs.cpp"

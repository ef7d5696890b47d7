#include "app/jobs/job.h"

#include <QDeadlineTimer>
#include <QPointer>

#include <algorithm>

namespace onnxscope {
namespace {

constexpr int millisecondsBetweenReports = 40;

}  // namespace

Job::Job(QObject* parent) : QObject(parent) {
  // The newest request need not wait for a cancelled one to notice, and slow cancelled ones cannot pile up.
  threads_.setMaxThreadCount(2);
}

Job::~Job() {
  abandon();
  threads_.waitForDone();
}

void Job::launch(std::function<void(const Progress&)> work, std::function<void()> done) {
  abandon();
  isCancelled_ = std::make_shared<std::atomic<bool>>(false);
  const auto report = [this, isCancelled = isCancelled_, next = QDeadlineTimer(0)](std::string_view stage,
                                                                                   double fraction) mutable {
    if (!next.hasExpired()) return;
    next.setRemainingTime(millisecondsBetweenReports);
    QMetaObject::invokeMethod(this, [this, isCancelled, stage = std::string(stage), fraction] {
      if (!*isCancelled) emit progressed(QString::fromStdString(stage), fraction);
    });
  };
  const auto finish = [this, isCancelled = isCancelled_, done = std::move(done)] {
    if (*isCancelled) return;
    isCancelled_ = nullptr;
    const QPointer<Job> alive(this);
    done();
    if (alive) emit changed();
  };
  threads_.start([this, isCancelled = isCancelled_, work = std::move(work), report, finish] {
    work({.isCancelled = [isCancelled] { return isCancelled->load(); }, .listener = report});
    QMetaObject::invokeMethod(this, finish);
  });
  emit changed();
}

void Job::cancel() {
  if (!isRunning()) return;
  abandon();
  emit changed();
}

void Job::abandon() {
  if (isCancelled_) *isCancelled_ = true;
  isCancelled_ = nullptr;
  threads_.clear();
}

bool hasRunningJob(const QObject& owner) { return std::ranges::any_of(owner.findChildren<Job*>(), &Job::isRunning); }

}  // namespace onnxscope

#include "moc_job.cpp"

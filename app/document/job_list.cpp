#include "app/document/job_list.h"

#include <algorithm>

namespace onnxscope {

Job& JobList::named(const QString& name) {
  const auto [entry, isNew] = jobs_.try_emplace(name);
  Job& job = entry->second;
  if (!isNew) return job;
  connect(&job, &Job::changed, this, &JobList::changed);
  connect(&job, &Job::progressed, this,
          [this, name](const QString& stage, double fraction) { emit progressed(stage, fraction, name); });
  return job;
}

void JobList::cancel(const QString& name) {
  if (isRunning(name)) jobs_.at(name).cancel();
}

void JobList::cancelAll() {
  for (auto& [name, job] : jobs_) job.cancel();
}

bool JobList::isRunning(const QString& name) const { return jobs_.contains(name) && jobs_.at(name).isRunning(); }

bool JobList::isBusy() const {
  return std::ranges::any_of(jobs_, [](const auto& entry) { return entry.second.isRunning(); });
}

}  // namespace onnxscope

#include "moc_job_list.cpp"

#pragma once

#include <QThreadPool>

#include <atomic>

namespace onnxscope {

// Does file work in the background, in order. Stop does not cancel it, and its destructor waits for it.
class BackgroundWriter {
 public:
  BackgroundWriter() { thread_.setMaxThreadCount(1); }

  // It is skipped if it has not started when the next such write is asked for.
  void replace(std::function<void()> write) {
    if (isObsolete_) *isObsolete_ = true;
    isObsolete_ = std::make_shared<std::atomic<bool>>();
    thread_.start([isObsolete = isObsolete_, write = std::move(write)] {
      if (!*isObsolete) write();
    });
  }

  // After what was asked for so far, which no later write then replaces.
  void then(std::function<void()> work) {
    isObsolete_.reset();
    thread_.start(std::move(work));
  }

 private:
  std::shared_ptr<std::atomic<bool>> isObsolete_;
  QThreadPool thread_;
};

}  // namespace onnxscope

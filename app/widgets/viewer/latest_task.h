#pragma once

#include <QObject>

#include <functional>

namespace onnxscope {

// Runs a widget's slow work off the window's thread, one piece at a time. Only the newest request is answered.
class LatestTask : public QObject {
 public:
  // It runs on another thread, so it must own what it reads. It returns what to do on the window's thread.
  using Work = std::function<std::function<void()>()>;

  // Work on few elements is done at once, so that nothing flickers.
  void start(int64_t elements, Work work);
  void cancel();

 private:
  void startWaiting();

  Work waiting_;
  bool busy_ = false;
  bool wanted_ = false;
};

}  // namespace onnxscope

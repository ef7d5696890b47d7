// bench_frames MODEL: pans and zooms the flat graph through every zoom level, and prints what the frames cost.

#include <QApplication>
#include <QWheelEvent>

#include <algorithm>
#include <ctime>

#include "app/canvas/canvas.h"
#include "app/canvas/graph_view.h"
#include "core/model/load.h"
#include "core/shapes/infer.h"

namespace onnxscope {
namespace {

constexpr QSize viewSize(1600, 900);
constexpr int pansPerZoom = 12;

// Of the window's thread, which other programs on the machine do not lengthen.
double cpuMilliseconds() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) * 1e3 + static_cast<double>(now.tv_nsec) / 1e6;
}

// From a turn of the wheel to the finished picture.
double frameAfterWheel(QWidget& canvas, int notches, Qt::KeyboardModifier modifier) {
  const QPointF middle = canvas.rect().center();
  QWheelEvent wheel(middle, middle, {}, {0, 120 * notches}, Qt::NoButton, modifier, Qt::NoScrollPhase, false);
  const double start = cpuMilliseconds();
  QApplication::sendEvent(&canvas, &wheel);
  QApplication::processEvents();
  return cpuMilliseconds() - start;
}

std::vector<double> frameTimes(canvas::Canvas& canvas) {
  canvas.zoomToAll();
  QApplication::processEvents();
  std::vector<double> times;
  for (double zoom = 0; zoom != canvas.camera().zoom;) {
    zoom = canvas.camera().zoom;
    for (int pan = 0; pan < pansPerZoom; ++pan) {
      times.push_back(frameAfterWheel(canvas, pan < pansPerZoom / 2 ? -1 : 1, Qt::NoModifier));
    }
    times.push_back(frameAfterWheel(canvas, 1, Qt::ControlModifier));
  }
  return times;
}

Result<> measure(const std::string& path) {
  const Result<ModelPtr> model = loadModel(path);
  if (!model) return fail(model.error());
  GraphView view;
  view.resize(viewSize);
  view.show();
  view.setFlat(true);
  view.showModel(*model, inferShapes(**model).value(), false);
  while (view.isBusy()) QApplication::processEvents(QEventLoop::WaitForMoreEvents);

  std::vector<double> times = frameTimes(*view.findChild<canvas::Canvas*>());
  std::sort(times.begin(), times.end());
  fmt::print("median {:.1f} ms, slowest {:.1f} ms\n", times[times.size() / 2], times.back());
  return {};
}

}  // namespace
}  // namespace onnxscope

int main(int argc, char** argv) {
  qputenv("QT_QPA_PLATFORM", "offscreen");
  const QApplication application(argc, argv);
  onnxscope::applyTheme(onnxscope::ThemeChoice::Light);
  const auto done = argc == 2 ? onnxscope::measure(argv[1]) : onnxscope::fail("usage: bench_frames MODEL");
  if (!done) fmt::print(stderr, "{}\n", done.error().message);
  return done ? 0 : 2;
}

#include "app/canvas/navigation/scene_loader.h"

#include "app/canvas/painting/lettering.h"
#include "app/style/text.h"

namespace onnxscope::canvas {

SceneLoader::SceneLoader(QObject* parent) : QObject(parent) {
  // Requests that follow one another at once start one layout.
  delay_.setSingleShot(true);
  connect(&delay_, &QTimer::timeout, this, &SceneLoader::start);
}

SceneLoader::~SceneLoader() {
  cancel();
  pool_.waitForDone();
}

void SceneLoader::setModel(ModelPtr model, ShapesPtr shapes) {
  if (model == model_ && shapes == shapes_) return;
  cancel();
  model_ = std::move(model);
  shapes_ = std::move(shapes);
  structure_ = nullptr;
}

const layout::Structure& SceneLoader::structure() {
  if (!structure_) structure_ = layout::findStructure(model_, shapes_);
  return *structure_;
}

void SceneLoader::request(layout::ViewState state, layout::ScenePtr previous) {
  cancel();
  if (!model_ || !shapes_) return;
  state_ = std::move(state);
  previous_ = std::move(previous);
  cancelled_ = std::make_shared<std::atomic<bool>>(false);
  delay_.start();
}

void SceneLoader::cancel() {
  delay_.stop();
  previous_ = nullptr;
  if (cancelled_) *std::exchange(cancelled_, nullptr) = true;
}

void SceneLoader::start() {
  pool_.start([this, model = model_, shapes = shapes_, structure = structure_, state = state_,
               previous = std::move(previous_), metrics = textMetrics(), cancelled = cancelled_] {
    const Progress progress{.isCancelled = [&] { return cancelled->load(); }};
    const Result<layout::ScenePtr> scene =
        (structure ? structure : layout::findStructure(model, shapes, progress)).and_then([&](const auto& found) {
          return layout::makeScene(found, state, metrics, previous, progress);
        });
    QMetaObject::invokeMethod(this, [this, scene, cancelled] {
      if (!*cancelled) finish(scene);
    });
  });
}

void SceneLoader::finish(const Result<layout::ScenePtr>& scene) {
  cancelled_ = nullptr;
  if (!scene) return emit failed(qs(scene.error().message));
  structure_ = (*scene)->structure;
  emit loaded(*scene);
}

}  // namespace onnxscope::canvas

#include "moc_scene_loader.cpp"

#pragma once

#include <QObject>
#include <QThreadPool>
#include <QTimer>

#include <atomic>

#include "core/layout/scene.h"

namespace onnxscope::canvas {

// Lays out in the background. The newest request wins.
class SceneLoader : public QObject {
  Q_OBJECT

 public:
  explicit SceneLoader(QObject* parent = nullptr);
  ~SceneLoader() override;

  const ModelPtr& model() const { return model_; }
  void setModel(ModelPtr model, ShapesPtr shapes);
  // Of the current model, which must be set. It is worked out on the spot if no layout has done so yet.
  const layout::Structure& structure();

  void request(layout::ViewState state, layout::ScenePtr previous);
  void cancel();
  bool isBusy() const { return cancelled_ != nullptr; }

 signals:
  void loaded(const onnxscope::layout::ScenePtr& scene);
  void failed(const QString& message);

 private:
  void start();
  void finish(const Result<layout::ScenePtr>& scene);

  ModelPtr model_;
  ShapesPtr shapes_;
  layout::StructurePtr structure_;
  layout::ViewState state_;
  layout::ScenePtr previous_;
  std::shared_ptr<std::atomic<bool>> cancelled_;  // Of the request under way.
  QTimer delay_;
  QThreadPool pool_;
};

}  // namespace onnxscope::canvas

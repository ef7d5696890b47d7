#pragma once

#include <QWidget>

#include "app/jobs/job.h"
#include "core/model/ids.h"
#include "core/shapes/shapes.h"

namespace onnxscope {

namespace layout {
struct Summary;
}

// A model at a glance: its size, work, origin and operators. It counts in the background, and only once it is shown.
class ModelSummary : public QWidget {
 public:
  explicit ModelSummary(QWidget* parent = nullptr);

  // Where `sizes` has all that the multiply-adds depend on, their number is shown too.
  void setModel(ModelPtr model, ShapesPtr symbolic, Sizes sizes);
  bool isBusy() const { return counting_.isRunning(); }

 protected:
  void showEvent(QShowEvent* event) override;

 private:
  void refresh();
  void count();
  void showPage(QWidget* page);

  ModelPtr model_;
  ShapesPtr shapes_;
  Sizes sizes_;
  std::shared_ptr<const layout::Summary> summary_;
  bool isStale_ = true;
  QWidget* page_ = nullptr;
  Job counting_{this};
};

}  // namespace onnxscope

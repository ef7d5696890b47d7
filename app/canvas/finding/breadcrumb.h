#pragma once

#include "app/canvas/finding/floating.h"
#include "app/canvas/navigation/navigator.h"

namespace onnxscope::canvas {

// Where the view is: the subgraphs that were entered, and then the modules whose titles have scrolled away.
class Breadcrumb : public Floating {
 public:
  explicit Breadcrumb(Navigator& navigator);

 private:
  struct Crumb {
    QString text;
    Focus target;

    bool operator==(const Crumb&) const = default;
  };

  std::vector<Crumb> graphCrumbs() const;
  void addAloneCrumbs();
  std::vector<Crumb> moduleCrumbs() const;
  void refresh();

  Navigator& navigator_;
  std::vector<Crumb> graphs_;
  std::vector<Crumb> shown_;
};

}  // namespace onnxscope::canvas

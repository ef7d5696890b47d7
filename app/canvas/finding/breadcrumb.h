#pragma once

#include "app/canvas/finding/floating.h"
#include "app/canvas/navigation/navigator.h"

namespace onnxscope::canvas {

// Where the view is: the subgraphs that were entered, and then the modules whose titles or pickers have
// scrolled away.
class Breadcrumb : public Floating {
 public:
  explicit Breadcrumb(Navigator& navigator);

 private:
  struct Crumb {
    QString text;
    Focus target;
    int stack = -1;  // Of a layer whose picker is out of view. The crumb then picks in its place.
    int layer = 0;

    bool operator==(const Crumb&) const = default;
  };

  std::vector<Crumb> graphCrumbs() const;
  void addAloneCrumbs();
  std::vector<Crumb> moduleCrumbs() const;
  QWidget* makeButton(const Crumb& crumb);
  QWidget* makeLayerChoice(const Crumb& crumb);
  void refresh();

  Navigator& navigator_;
  std::vector<Crumb> graphs_;
  std::vector<Crumb> shown_;
};

}  // namespace onnxscope::canvas

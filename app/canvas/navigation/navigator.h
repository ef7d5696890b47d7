#pragma once

#include <functional>

#include "app/canvas/navigation/callout_anchor.h"
#include "app/canvas/navigation/scene_loader.h"

namespace onnxscope::canvas {

// Decides what the canvas shows: which graph, what is open, what is selected and where the camera is.
class Navigator : public QObject {
  Q_OBJECT

 public:
  explicit Navigator(Canvas& canvas);

  Canvas& canvas() const { return canvas_; }
  CalloutAnchor& callout() { return callout_; }
  SceneLoader& loader() { return loader_; }

  void showModel(ModelPtr model, ShapesPtr shapes, bool keepView);
  const layout::ViewState& state() const { return state_; }
  // Lays out again. The box of `anchor`, or else the one nearest the middle, stays where it is on the screen.
  void setState(layout::ViewState state, const Focus& anchor = {});
  void setOpening(layout::ViewState::Opening opening);
  void toggleModule(int module);
  void toggleFold(NodeId node, const layout::Row& row);

  void enter(GraphId graph, NodeId from);
  void leave();
  // The node through which a graph was entered; none for the main graph.
  NodeId entranceOf(GraphId graph) const;

  const Focus& focus() const { return canvas_.emphasis().focus; }
  void setFocus(Focus focus);
  // As the user's own choice, which others hear of.
  void choose(Focus focus);
  Focus focusOn(int box) const;

  void reveal(Focus target);
  // Moves the view only if it must, and no further.
  void bringIntoView(const layout::Rect& rect);
  void centreOn(layout::Point point);

  bool isBusy() const { return loader_.isBusy() || canvas_.isMoving(); }
  void cancel();

 signals:
  void stateChanged();
  void focusChanged();
  void chosen(onnxscope::Selection selection);
  void busyChanged(bool busy);
  void noticed(const QString& text);

 protected:
  bool eventFilter(QObject* watched, QEvent* event) override;

 private:
  struct Anchor {
    Focus focus;
    QPointF position;
  };

  void request();
  void adopt(const layout::ScenePtr& scene);
  std::optional<Anchor> anchorNow() const;
  void frameStart();
  void revealPending();
  void frame(const Focus& target, bool glide);
  void noteBusy();

  Canvas& canvas_;
  CalloutAnchor callout_;
  SceneLoader loader_;
  layout::ViewState state_;
  std::map<GraphId, NodeId> callers_;
  Focus anchor_;
  std::optional<Focus> pending_;
  // What the camera was last aimed at, to aim again if the canvas changes size before the user takes over.
  std::function<void()> reframe_;
  bool wasBusy_ = false;
};

}  // namespace onnxscope::canvas

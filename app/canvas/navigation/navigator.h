#pragma once

#include <functional>

#include "app/canvas/navigation/callout_anchor.h"
#include "app/jobs/job.h"

namespace onnxscope::canvas {

// Decides what the canvas shows: which graph, what is open, what is selected and where the camera is.
class Navigator : public QObject {
  Q_OBJECT

 public:
  explicit Navigator(Canvas& canvas);

  Canvas& canvas() const { return canvas_; }
  CalloutAnchor& callout() { return callout_; }
  // The canvas goes on showing the one before it until its layout is done.
  const ModelPtr& model() const { return model_; }
  // Of model(), which must be set. It is worked out on the spot if no layout has done so yet.
  const layout::Structure& structure();

  void showModel(ModelPtr model, ShapesPtr shapes, bool keepView);
  const layout::ViewState& state() const { return state_; }
  // Lays out again. The box of `anchor`, or else the one nearest the middle, stays where it is on the screen.
  void setState(layout::ViewState state, const Focus& anchor = {});
  void setOpening(layout::ViewState::Opening opening);
  // These take boxes, modules and outlets of the scene on show.
  void toggleBox(int box);
  void toggleFold(NodeId node, const layout::Row& row);
  void unfoldMarks(int outlet);
  void pickLayer(int stack, int position);
  // An empty key shows the whole graph again.
  void showAlone(const std::string& key);

  Place place() const;
  void goTo(const Place& place);

  void enter(GraphId graph, NodeId from);
  void leave();
  // The node through which a graph was entered; none for the main graph.
  NodeId entranceOf(GraphId graph) const;

  const Focus& focus() const { return canvas_.emphasis().focus; }
  const SelectionSet& selected() const { return canvas_.emphasis().selected; }
  void setSelected(SelectionSet selected);
  // Selects and emits chosen(). It takes ids of the scene on show, which may be older, and emits ids of model().
  void choose(const Focus& focus) { choose(setOf(focus)); }
  void choose(SelectionSet selected);
  void chooseAndReveal(const Focus& focus);
  Focus focusOn(int box) const;

  void reveal(Focus target);
  // Moves the view only if it must, and no further.
  void bringIntoView(const layout::Rect& rect);
  void centreOn(layout::Point point);

  bool isBusy() const { return layout_.isRunning() || canvas_.isMoving(); }
  void cancel();

 signals:
  void stateChanged();
  void focusChanged();
  void chosen(onnxscope::SelectionSet selected);
  void structureFound(onnxscope::layout::StructurePtr structure);
  void aboutToJump();
  void busyChanged(bool busy);
  void noticed(const QString& text);

 protected:
  bool eventFilter(QObject* watched, QEvent* event) override;

 private:
  struct Anchor {
    Focus focus;
    QPointF position;
    QPointF corner;  // Of its box.
  };

  void request();
  void adopt(const layout::ScenePtr& scene);
  std::optional<Anchor> anchorNow() const;
  void keepInPlace(const Anchor& anchor, const layout::Scene& before);
  void frameStart();
  void frameOpened(const std::string& key);
  void frameIfSmall();
  void revealPending();
  void frame(const Focus& target, bool glide);
  void noteBusy();

  Canvas& canvas_;
  CalloutAnchor callout_;
  ModelPtr model_;
  ShapesPtr shapes_;
  layout::StructurePtr structure_;
  Job layout_;
  layout::ViewState state_;
  std::map<GraphId, NodeId> callers_;
  Focus anchor_;
  std::optional<Focus> pending_;
  std::function<void()> whenShown_;  // Aims the camera once the state that was last asked for is laid out.
  // What the camera was last aimed at, to aim again if the canvas changes size before the user takes over.
  std::function<void()> reframe_;
  bool wasBusy_ = false;
};

}  // namespace onnxscope::canvas

#pragma once

#include <QWidget>

#include "app/canvas/marks.h"
#include "core/model/selection.h"
#include "core/shapes/shapes.h"

class QAction;

namespace onnxscope {

// The canvas with what floats over it: breadcrumb, search, minimap, zoom buttons and the callout.
// It lays out in the background and knows nothing of the document.
class GraphView : public QWidget {
  Q_OBJECT

 public:
  explicit GraphView(QWidget* parent = nullptr);
  ~GraphView() override;

  // A new model starts collapsed to about a screenful; an edit or a reload keeps what is open and where the view is.
  // From now on every id that goes in or comes out is of this model, even while the old picture is still on show.
  void showModel(ModelPtr model, ShapesPtr symbolic, bool keepView);
  // Adds the real sizes to the edge labels, or with null takes them away. Moves nothing.
  void setConcreteShapes(ShapesPtr concrete);
  // No module is collapsed.
  void setFlat(bool flat);

  // A layer of its own for one feature. All are emptied when another model is shown, since they hold its ids.
  MarkLayer addMarkLayer();
  // Of all layers. Where two give a node a badge or heat, the one that was added later wins.
  const Marks& marks() const;

  Selection selection() const;
  // Does not emit selectionChanged or move the view.
  void setSelection(Selection selection);
  // Opens the subgraph, modules and folds around it, and brings it and its callout into view. Waits for the layout.
  void reveal(Selection target);
  // Keeps the widget beside the target, joined by a pointer, and owns it. Null removes the callout.
  void setCallout(QWidget* callout, Selection target);

  // What a step passes through: nodes that are folded into others now.
  std::set<NodeId> foldedNodes() const;
  // The nodes of the innermost module around a node; empty if it is in none.
  std::set<NodeId> moduleAround(NodeId node) const;

  // For the menus, with their shortcuts. Null stands for a separator.
  QList<QAction*> viewActions() const;
  QList<QAction*> navigationActions() const;
  QAction* findAction() const;
  QAction* exportImageAction() const;
  // The tree of modules and nodes, kept in step with the canvas. The caller gives it a parent.
  QWidget* createOutline();

  // True while a layout or a move of the view is under way.
  bool isBusy() const;
  void cancelLayout();

 signals:
  void selectionChanged(onnxscope::Selection selection);
  // A double click or Enter on a node or an edge that does not open.
  void activated(onnxscope::Selection selection);
  void contextMenuRequested(onnxscope::Selection selection, QPoint globalPosition);
  void busyChanged(bool busy);
  // Something to tell the user, in plain text.
  void noticed(QString text);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace onnxscope

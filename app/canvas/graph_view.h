#pragma once

#include <QWidget>

#include "app/canvas/marks.h"
#include "app/canvas/place.h"
#include "core/model/selection_set.h"

class QAction;

namespace onnxscope {

// The canvas with what floats over it: breadcrumb, search, minimap, zoom buttons and the callout.
// It lays out in the background and knows nothing of the document.
class GraphView : public QWidget {
  Q_OBJECT

 public:
  using Place = canvas::Place;

  explicit GraphView(QWidget* parent = nullptr);
  ~GraphView() override;

  // A new model starts collapsed to about a screenful; an edit or a reload keeps what is open and where the view is.
  // From now on every id that goes in or comes out is of this model, even while the old picture is still on show.
  void showModel(ModelPtr model, ShapesPtr symbolic, bool keepView);
  // Adds the real sizes to the edge labels, or with null takes them away. Moves nothing.
  void setConcreteShapes(ShapesPtr concrete);
  // Every operator has a card.
  void setFlat(bool flat);

  // A layer of its own for one feature. All are emptied when another model is shown, since they hold its ids.
  MarkLayer addMarkLayer();
  // Of all layers. Where two give a node a badge or heat, the one that was added later wins.
  const Marks& marks() const;

  const SelectionSet& selected() const;
  // The node or value, if nothing else is selected.
  Selection selection() const { return selected().single(); }
  // These emit no signal, and do not move the view.
  void setSelected(SelectionSet selected);
  void setSelection(Selection selection) { setSelected(SelectionSet::of(selection)); }
  // Opens the subgraph, modules and folds around it, and brings it and its callout into view. Waits for the layout.
  void reveal(Selection target);
  void revealModule(const std::string& key);
  // Shows one module, with pills for what enters and leaves it. An empty key shows the whole graph again.
  void showAlone(const std::string& key);
  const std::string& aloneModule() const;
  // For Back and Forward. A place means something only for the model in which it was taken, and for edits of that.
  Place place() const;
  void goTo(const Place& place);
  // Keeps the widget beside the target, joined by a pointer, and owns it. Null removes the callout.
  void setCallout(QWidget* callout, Selection target);

  // The nodes at which stepping does not stop: those that are folded into others now, or are marks on edges.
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
  // Both are emitted when the user selects: first with selected(), and then with selection().
  void selectedChanged(onnxscope::SelectionSet selected);
  void selectionChanged(onnxscope::Selection selection);
  void structureFound(onnxscope::layout::StructurePtr structure);
  // Before something is revealed, entered, left or shown alone, and before another layer is picked.
  void aboutToJump();
  // A double click or Enter on a node or an edge that does not open.
  void activated(onnxscope::Selection selection);
  // For selected(), which by then holds what was clicked.
  void contextMenuRequested(QPoint globalPosition);
  void busyChanged(bool busy);
  // Something to tell the user, in plain text.
  void noticed(QString text);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace onnxscope

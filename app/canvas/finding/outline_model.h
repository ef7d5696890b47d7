#pragma once

#include <QAbstractItemModel>

#include "app/canvas/painting/overlay.h"

namespace onnxscope::canvas {

// The modules and unfolded nodes of a model as a tree, with subgraphs under their nodes and functions at the end.
// It reads the structure as it is asked, and holds nothing per row.
class OutlineModel : public QAbstractItemModel {
 public:
  using QAbstractItemModel::QAbstractItemModel;

  const layout::StructurePtr& structure() const { return structure_; }
  void setStructure(layout::StructurePtr structure);

  layout::Member memberAt(const QModelIndex& index) const;
  // Invalid for the main graph's root. A folded node has the row of its host.
  QModelIndex indexOf(layout::Member member) const;

  QModelIndex index(int row, int column, const QModelIndex& parent) const override;
  QModelIndex parent(const QModelIndex& child) const override;
  int rowCount(const QModelIndex& parent) const override;
  int columnCount(const QModelIndex&) const override { return 1; }
  QVariant data(const QModelIndex& index, int role) const override;

 private:
  int mainRoot() const;
  // The row's module or node is packed into its id.
  QModelIndex indexAt(int row, layout::Member member) const;

  layout::StructurePtr structure_;
  std::vector<int> rowOfNode_;
  std::vector<int> rowOfModule_;
};

}  // namespace onnxscope::canvas

#pragma once

#include <QStyledItemDelegate>

namespace onnxscope {

class AxesTree;

// Paints an AxesTree as headers and fields, which costs far less than a widget for every axis.
class AxesDelegate : public QStyledItemDelegate {
 public:
  // The right end of an input's header, where a click opens its menu.
  static constexpr int menuWidth = 36;
  static constexpr int headerHeight = 32;
  static constexpr int fieldHeight = 25;

  explicit AxesDelegate(AxesTree& tree);

  void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& cell) const override;
  QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& cell) const override;
  QWidget* createEditor(QWidget* parent, const QStyleOptionViewItem& option, const QModelIndex& cell) const override;
  void updateEditorGeometry(QWidget* editor, const QStyleOptionViewItem& option,
                            const QModelIndex& cell) const override;
  void setEditorData(QWidget* editor, const QModelIndex& cell) const override;
  void setModelData(QWidget* editor, QAbstractItemModel* model, const QModelIndex& cell) const override;

 private:
  void paintHeader(QPainter& painter, const QStyleOptionViewItem& option, const QModelIndex& cell) const;

  AxesTree& tree_;
};

}  // namespace onnxscope

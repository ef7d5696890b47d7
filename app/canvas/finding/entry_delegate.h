#pragma once

#include <QStyledItemDelegate>

namespace onnxscope::canvas {

// A row of a list of nodes: the colour of its category, its name, and a muted detail at the right.
class EntryDelegate : public QStyledItemDelegate {
 public:
  enum Role { DetailRole = Qt::UserRole, CategoryRole };
  static constexpr int rowHeight = 24;

  EntryDelegate(Qt::TextElideMode elision, QObject* parent) : QStyledItemDelegate(parent), elision_(elision) {}

  void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override;
  QSize sizeHint(const QStyleOptionViewItem&, const QModelIndex&) const override { return {rowHeight, rowHeight}; }

 private:
  Qt::TextElideMode elision_;
};

}  // namespace onnxscope::canvas

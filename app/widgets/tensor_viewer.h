#pragma once

#include <QWidget>

#include "core/tensor/datum.h"

namespace onnxscope {

// Statistics, a table with slicing, plots and an image view of one tensor. Usable from 300 by 180 pixels up.
class TensorViewer : public QWidget {
  Q_OBJECT

 public:
  explicit TensorViewer(QWidget* parent = nullptr);
  ~TensorViewer() override;

  void setDatum(const QString& name, Datum datum);
  // Shows the plain text in place of a tensor.
  void setMessage(const QString& text);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace onnxscope

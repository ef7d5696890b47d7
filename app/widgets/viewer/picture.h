#pragma once

#include <QImage>
#include <QWidget>

#include "core/tensor/tensor.h"

namespace onnxscope {

// Shows an image as large as fits, above a line of plain text. Enlarged pixels stay sharp.
class Picture : public QWidget {
 public:
  using QWidget::QWidget;

  void setImage(QImage image, const QString& caption = {});
  const QImage& image() const { return image_; }

 protected:
  void paintEvent(QPaintEvent* event) override;

 private:
  QImage image_;
  QString caption_;
};

// How many of the last axes make an image: 3 with channels first or last, 2 for grey bytes, 0 if it is none.
int imageAxes(const Tensor& tensor);

struct CaptionedImage {
  QImage image;
  QString caption;  // Says which values are black and white.
};

// The image at `position` on the axes before its own.
CaptionedImage imageAt(const Tensor& tensor, Dims position);

}  // namespace onnxscope

#include "app/panels/readings/overlay.h"

#include <QBuffer>
#include <QPainter>

#include "app/style/text.h"
#include "app/style/theme.h"
#include "app/widgets/viewer/picture.h"
#include "core/base/text.h"
#include "core/platform/atomic_file.h"

namespace onnxscope {

QImage fedImage(const readings::Subject& subject) {
  Tensor tensor = readings::fedPicture(subject).value().tensor;
  if (tensor.rank() == 3) tensor = tensor.reshaped({1, tensor.dims()[0], tensor.dims()[1], tensor.dims()[2]});
  return imageAt(tensor, Dims(4)).image;
}

QImage enlargedForOverlay(const QImage& image) {
  const int side = std::max({image.width(), image.height(), 640});
  return image.scaled(side, side, Qt::KeepAspectRatio, Qt::SmoothTransformation);
}

Result<> writePng(const std::string& path, const QImage& image) {
  QBuffer bytes;
  if (!image.save(&bytes, "png")) return fail("There is not enough memory for the picture");
  return writeFile(path, bytes.data().toStdString());
}

QColor colourOfClass(int64_t index) {
  // A step that shares no factor with the range keeps neighbouring classes apart.
  constexpr int firstHue = 40;
  constexpr int hues = 271;
  return QColor::fromHsv(firstHue + static_cast<int>((index * 103 + 150) % hues), 190, 245);
}

QImage withBoxes(QImage image, const std::vector<readings::Box>& boxes) {
  const int longestSide = std::max(image.width(), image.height());
  QPainter painter(&image);
  painter.setRenderHint(QPainter::Antialiasing);
  QFont font = interfaceFont();
  font.setPixelSize(std::max(11, longestSide / 50));
  painter.setFont(font);
  const auto at = [&image](double x, double y) {
    return QPointF(std::clamp(x, 0.0, 1.0) * image.width(), std::clamp(y, 0.0, 1.0) * image.height());
  };
  // The best is drawn last, on top.
  for (auto box = boxes.rbegin(); box != boxes.rend(); ++box) {
    const QRectF frame = QRectF(at(box->left, box->top), at(box->right, box->bottom)).normalized();
    painter.setPen(QPen(colourOfClass(box->index), std::max(2, longestSide / 300)));
    painter.drawRect(frame);
    const QString text = qs(fmt::format("{} {:.0f}%", printable(box->label), box->score * 100));
    QRectF tag(frame.topLeft(),
               QSizeF(painter.fontMetrics().horizontalAdvance(text) + 8, painter.fontMetrics().height()));
    if (tag.top() >= tag.height()) tag.moveBottom(frame.top());
    tag.moveLeft(std::max(0.0, std::min(tag.left(), image.width() - tag.width())));
    painter.fillRect(tag, colourOfClass(box->index));
    painter.setPen(Qt::black);
    painter.drawText(tag, Qt::AlignCenter, text);
  }
  painter.end();
  return image;
}

QImage withMask(QImage image, const readings::Mask& mask) {
  std::map<int32_t, QRgb> washes;
  for (const readings::Choice& share : mask.shares) {
    QColor colour = colourOfClass(share.index);
    // Class 0 is the background of nearly every model.
    colour.setAlpha(share.index == 0 ? 0 : 140);
    washes[static_cast<int32_t>(share.index)] = colour.rgba();
  }
  QImage wash(mask.width, mask.height, QImage::Format_ARGB32);
  std::ranges::transform(mask.classes, reinterpret_cast<QRgb*>(wash.bits()),
                         [&](int32_t index) { return washes[index]; });
  QPainter(&image).drawImage(image.rect(), wash);
  return image;
}

}  // namespace onnxscope

#include "app/panels/page_text.h"

#include <QPainter>

namespace onnxscope::page {
namespace {

constexpr QSize barSize(48, 14);

}  // namespace

QString barRow(const QString& name, double share, const QColor& colour, const QString& figure) {
  const QString bar = QString("<img src='bar:%1?%2' width=%3 height=%4>")
                          .arg(colour.name().mid(1))
                          .arg(share)
                          .arg(barSize.width())
                          .arg(barSize.height());
  return "<tr><td width='57%'>" + name + "</td><td width='22%' align='right'>" + muted(figure) +
         "</td><td width='21%' style='padding-right: 0'>" + (share > 0 ? bar : QString()) + "</td></tr>";
}

QImage barImage(const QUrl& source, double pixelRatio) {
  QImage image(barSize * pixelRatio, QImage::Format_ARGB32_Premultiplied);
  image.setDevicePixelRatio(pixelRatio);
  image.fill(Qt::transparent);
  QPainter painter(&image);
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(Qt::NoPen);
  painter.setBrush(QColor('#' + source.path()));
  painter.drawRoundedRect(QRectF(0, 5, std::max(source.query().toDouble() * barSize.width(), 2.0), 8), 2, 2);
  return image;
}

}  // namespace onnxscope::page

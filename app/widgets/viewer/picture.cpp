#include "app/widgets/viewer/picture.h"

#include <QPainter>

#include <algorithm>
#include <cmath>

#include "app/style/theme.h"
#include "app/widgets/viewer/slice_table.h"
#include "core/tensor/slice.h"
#include "core/tensor/statistics.h"

namespace onnxscope {
namespace {

constexpr int64_t shortestSide = 8;
constexpr int64_t longestSide = 2048;

bool isChannels(int64_t size) { return size == 1 || size == 3 || size == 4; }

bool hasChannelsFirst(const Dims& dims) {
  return isChannels(dims.end()[-3]) && std::min(dims.end()[-2], dims.back()) >= shortestSide;
}
bool hasChannelsLast(const Dims& dims) {
  return isChannels(dims.back()) && std::min(dims.end()[-3], dims.end()[-2]) >= shortestSide;
}

// The usual ranges are kept, so that a dark image looks dark. Any other is stretched.
std::pair<double, double> blackAndWhite(const Tensor& samples, ElementType type) {
  const Statistics found = statisticsOf(samples);
  if (found.min >= 0 && found.max <= 1) return {0, 1};
  if (found.min >= 0 && found.max <= 255 && (type == ElementType::UInt8 || found.max > 100)) return {0, 255};
  return {found.min, found.max > found.min ? found.max : found.min + 1};
}

}  // namespace

void Picture::setImage(QImage image, const QString& caption) {
  image_ = std::move(image);
  caption_ = caption;
  setAccessibleDescription(caption);
  update();
}

void Picture::paintEvent(QPaintEvent*) {
  if (image_.isNull()) return;
  QPainter painter(this);
  const int captionHeight = caption_.isEmpty() ? 0 : fontMetrics().height() + 4;
  const QRect room = rect().adjusted(4, 4, -4, -4 - captionHeight);
  QRect target({}, image_.size().scaled(room.size(), Qt::KeepAspectRatio));
  target.moveCenter(room.center());
  const QSize pixels = target.size() * devicePixelRatioF();
  painter.drawImage(target, pixels.width() < image_.width()
                                ? image_.scaled(pixels, Qt::IgnoreAspectRatio, Qt::SmoothTransformation)
                                : image_);
  painter.setPen(currentTheme().border);
  painter.drawRect(target.adjusted(-1, -1, 0, 0));
  painter.setPen(currentTheme().muted);
  painter.drawText(QRect(0, target.bottom() + 4, width(), captionHeight), Qt::AlignCenter,
                   fontMetrics().elidedText(caption_, Qt::ElideRight, width()));
}

int imageAxes(const Tensor& tensor) {
  const Dims& dims = tensor.dims();
  if (tensor.count() == 0 || tensor.type() == ElementType::String) return 0;
  // [1, tokens, features] is no image, so one channel counts only after a batch axis, or in bytes.
  const bool isBytes = tensor.type() == ElementType::UInt8;
  const bool isBatchOfOne = dims.size() == 3 && dims[0] == 1 && !isBytes;
  if (dims.size() >= 3 && !isBatchOfOne && (hasChannelsFirst(dims) || hasChannelsLast(dims))) return 3;
  return isBytes && dims.size() >= 2 && std::min(dims.end()[-2], dims.back()) >= shortestSide ? 2 : 0;
}

CaptionedImage imageAt(const Tensor& tensor, Dims position) {
  const int rank = tensor.rank();
  const bool hasChannels = imageAxes(tensor) == 3;
  const bool last = hasChannels && !hasChannelsFirst(tensor.dims());
  const int channelAxis = last ? rank - 1 : rank - 3;
  const int64_t channels = hasChannels && tensor.dims()[channelAxis] > 1 ? 3 : 1;
  Slice plane{.tensor = tensor,
              .rowAxis = rank - (last ? 3 : 2),
              .columnAxis = rank - (last ? 2 : 1),
              .position = std::move(position)};
  const int64_t step = (std::max(plane.rows(), plane.columns()) + longestSide - 1) / longestSide;
  QImage image(static_cast<int>((plane.columns() + step - 1) / step),
               static_cast<int>((plane.rows() + step - 1) / step), QImage::Format_RGB32);
  const int64_t area = int64_t{image.width()} * image.height();
  auto samples = Tensor::allocate(ElementType::Float32, {channels, area});
  if (!samples || image.isNull()) return {};
  const std::span<float> values = samples->mutableAs<float>();
  for (int64_t channel = 0; channel < channels; ++channel) {
    if (hasChannels) plane.position[channelAxis] = channel;
    for (int64_t at = 0; at < area; ++at) {
      values[channel * area + at] =
          static_cast<float>(tensor.number(plane.index(at / image.width() * step, at % image.width() * step)));
    }
  }

  const auto range = blackAndWhite(*samples, tensor.type());
  const auto level = [&](int64_t channel, int64_t at) {
    const double share = (values[channel % channels * area + at] - range.first) / (range.second - range.first);
    return std::isnan(share) ? 0 : qRound(255 * std::clamp(share, 0.0, 1.0));
  };
  for (int64_t at = 0; at < area; ++at)
    reinterpret_cast<QRgb*>(image.bits())[at] = qRgb(level(0, at), level(1, at), level(2, at));
  return {image, Picture::tr("%1×%2 %3, black at %4 and white at %5")
                     .arg(plane.columns())
                     .arg(plane.rows())
                     .arg(channels == 1 ? "grey" : "RGB", briefNumber(range.first), briefNumber(range.second))};
}

}  // namespace onnxscope

#pragma once

#include <QStringList>

#include "core/feeds/samples.h"

class QImage;

namespace onnxscope {

inline constexpr int longestImageSide = 16384;

QStringList imageSuffixes();
// With all its bits, and turned the way that its EXIF orientation says.
Result<QImage> readImage(const std::string& path);

// In each channel.
bool hasSixteenBits(const QImage& image);
// The highest level of a channel: 255 or 65535.
inline int whiteLevel(const QImage& image) { return hasSixteenBits(image) ? 65535 : 255; }

}  // namespace onnxscope

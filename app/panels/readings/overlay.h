#pragma once

#include <QImage>

#include "app/services/readings.h"

// Boxes and masks over the picture that was fed.
namespace onnxscope {

// Never red, which is for failure.
QColor colourOfClass(int64_t index);

// The subject must have a fed picture.
QImage fedImage(const readings::Subject& subject);
// Large enough for labels to be read.
QImage enlargedForOverlay(const QImage& image);
QImage withBoxes(QImage image, const std::vector<readings::Box>& boxes);
QImage withMask(QImage image, const readings::Mask& mask);

Result<> writePng(const std::string& path, const QImage& image);

}  // namespace onnxscope

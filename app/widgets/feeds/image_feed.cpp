#include "app/widgets/feeds/image_feed.h"

#include <QImage>

#include <algorithm>
#include <cmath>

#include "app/style/text.h"
#include "core/base/text.h"
#include "core/feeds/input_type.h"
#include "core/feeds/side_files.h"
#include "core/tensor/exact.h"

namespace onnxscope {
namespace {

bool isChannelCount(int64_t size) { return size == 1 || size == 3 || size == 4; }

// [height, width], or [batch, height, width]: grey, with no axis for channels.
bool lacksChannelAxis(const Pattern& pattern) {
  return pattern.size() == 2 ||
         (pattern.size() == 3 && !isChannelCount(pattern[0]) && !isChannelCount(pattern[2]) && pattern[1] != anySize);
}

Pattern imagePattern(const Model& model, ValueId input) {
  return patternOf(fedType(model, input)).value_or(Pattern(4, anySize));
}

// ONNX's own keys for how a model wants its images.
void applyMetadata(const Model& model, double white, ImageOptions& options) {
  for (const auto& [key, value] : model.header().metadata) {
    const QString entry = qs(key + "=" + value).toLower();
    if (entry.startsWith("image.bitmappixelformat=bgr")) options.bgr = true;
    if (entry == "image.nominalpixelrange=nominalrange_0_255") options.scale = 255 / white;
    if (entry == "image.nominalpixelrange=normalized_1_1") options.mean = options.deviation = {0.5, 0.5, 0.5};
  }
}

// A side that the model fixes stays as it is.
void applyPreprocessing(const ImagePreprocessing& settings, const QImage& image, ImageOptions& options) {
  QSizeF size(settings.width, settings.height);
  if (settings.shortestSide > 0) {
    double factor = 1.0 * settings.shortestSide / std::min(image.width(), image.height());
    if (settings.longestSide > 0)
      factor = std::min(factor, 1.0 * settings.longestSide / std::max(image.width(), image.height()));
    size = QSizeF(image.size()) * factor;
  }
  // transformers rounds down.
  const auto side = [](double length) {
    return static_cast<int>(std::min<double>(length + 1e-6, ImageOptions::longestSide));
  };
  if (options.width == 0) options.width = side(size.width());
  if (options.height == 0) options.height = side(size.height());
  options.crop = settings.cropShare > 0;
  if (options.crop) options.cropShare = settings.cropShare;
  options.bgr |= settings.bgr;
  if (settings.scale) options.scale = *settings.scale * 255 / whiteLevel(image);
  options.mean = settings.mean.value_or(options.mean);
  options.deviation = settings.deviation.value_or(options.deviation);
}

// A number or a fraction, such as 1/255.
std::optional<double> parseRatio(const QString& text) {
  const QStringList parts = text.split('/');
  const auto top = parseNumber(parts[0].trimmed().toStdString());
  const auto bottom = parts.size() == 1   ? 1
                      : parts.size() == 2 ? parseNumber(parts[1].trimmed().toStdString())
                                          : std::nullopt;
  return top && bottom && std::isfinite(*top / *bottom) ? std::optional(*top / *bottom) : std::nullopt;
}

Result<> setPerChannel(std::array<double, 3>& target, std::string_view key, const QString& text, bool mayBeZero) {
  const QStringList parts = text.split(',');
  std::array<double, 3> values{};
  for (int channel = 0; channel < 3; ++channel) {
    const auto value =
        parts.size() == 1 || parts.size() == 3 ? parseRatio(parts[channel % parts.size()]) : std::nullopt;
    if (!value || (*value == 0 && !mayBeZero)) {
      return fail("{} takes one number{}, or three with commas between them", key, mayBeZero ? "" : " other than 0");
    }
    values[channel] = *value;
  }
  target = values;
  return {};
}

Result<> setChoice(bool& target, std::string_view key, const QString& text, const char* off, const char* on) {
  if (text != off && text != on) return fail("{} is {} or {}", key, off, on);
  target = text == on;
  return {};
}

Result<> setSize(ImageOptions& options, const QString& text) {
  const QStringList sides = text.split('x');
  const int width = sides.front().toInt();
  const int height = sides.back().toInt();
  if (sides.size() > 2 || std::min(width, height) < 1 || std::max(width, height) > ImageOptions::longestSide) {
    return fail("size is WIDTHxHEIGHT, such as 640x480, up to {} a side", ImageOptions::longestSide);
  }
  options.width = width;
  options.height = height;
  return {};
}

// `Channel` is the type in which the image stores each of red, green, blue and alpha.
template <class Channel>
void writePixels(const QImage& rgba, const ImageOptions& options, bool rounded, std::span<float> out) {
  const int64_t area = int64_t{rgba.width()} * rgba.height();
  for (int64_t at = 0; at < area; ++at) {
    const Channel* pixel = reinterpret_cast<const Channel*>(rgba.constBits()) + 4 * at;
    for (int channel = 0; channel < options.channels; ++channel) {
      const double level = options.channels == 1 ? std::round(0.299 * pixel[0] + 0.587 * pixel[1] + 0.114 * pixel[2])
                                                 : pixel[options.bgr && channel < 3 ? 2 - channel : channel];
      const double value = channel < 3 ? (level * options.scale - options.mean[channel]) / options.deviation[channel]
                                       : level * options.scale;
      out[options.channelsFirst ? channel * area + at : at * options.channels + channel] =
          static_cast<float>(rounded ? std::round(value) : value);
    }
  }
}

}  // namespace

ImageOptions defaultImageOptions(const QImage& image, const Model& model, ValueId input) {
  ImageOptions options;
  Pattern pattern = imagePattern(model, input);
  if (pattern.size() < 2) pattern = Pattern(4, anySize);
  if (lacksChannelAxis(pattern)) pattern.insert(pattern.end() - 2, 1);
  const std::span<const int64_t> last(pattern.end() - 3, 3);
  options.channelsFirst = !isChannelCount(last[2]) || last[0] == 3 || (last[0] == 1 && last[2] != 3);
  const int64_t channels = last[options.channelsFirst ? 0 : 2];
  options.channels = isChannelCount(channels) ? static_cast<int>(channels) : 3;
  options.height =
      static_cast<int>(std::clamp<int64_t>(last[options.channelsFirst ? 1 : 0], 0, ImageOptions::longestSide));
  options.width =
      static_cast<int>(std::clamp<int64_t>(last[options.channelsFirst ? 2 : 1], 0, ImageOptions::longestSide));

  const ElementType type = elementTypeFor(fedType(model, input));
  const double white = whiteLevel(image);
  if (type == ElementType::Int8 || type == ElementType::UInt8) options.scale = 255 / white;
  if (type == ElementType::Int8) options.mean = {128, 128, 128};
  if (isFloating(type) || type == ElementType::Bool) options.scale = 1 / white;
  applyMetadata(model, white, options);
  Result<ImagePreprocessing> settings = imagePreprocessingOf(model);
  if (!settings) return options;
  // A model that takes integers scales them itself.
  if (!isFloating(type)) {
    settings->scale.reset();
    settings->mean.reset();
    settings->deviation.reset();
  }
  applyPreprocessing(*settings, image, options);
  return options;
}

Result<> setImageOption(ImageOptions& options, std::string_view key, std::string_view value) {
  const QString text = qs(value).trimmed().toLower();
  if (key == "size") return setSize(options, text);
  if (key == "resize") return setChoice(options.crop, key, text, "stretch", "crop");
  if (key == "layout") return setChoice(options.channelsFirst, key, text, "nhwc", "nchw");
  if (key == "order") return setChoice(options.bgr, key, text, "rgb", "bgr");
  if (key == "mean") return setPerChannel(options.mean, key, text, true);
  if (key == "std" || key == "deviation") return setPerChannel(options.deviation, key, text, false);
  if (key != "scale") return fail("the keys are size, resize, layout, order, scale, mean and std");
  const auto scale = parseRatio(text);
  if (!scale) return fail("scale is a number or a fraction, such as 1/255");
  options.scale = *scale;
  return {};
}

Result<ValueId> imageInputOf(const Model& model) {
  if (model.feedInputs().size() == 1) return model.feedInputs()[0];
  std::vector<ValueId> shaped;
  for (const ValueId input : model.feedInputs()) {
    const Pattern pattern = imagePattern(model, input);
    if (pattern.size() >= 4 && (isChannelCount(pattern.end()[-3]) || isChannelCount(pattern.back())))
      shaped.push_back(input);
  }
  if (shaped.size() == 1) return shaped[0];
  return fail("The image does not say which input it is for, and the model takes {}: feed it to one of them by name",
              inputNames(model));
}

QImage fittedImage(const QImage& image, const ImageOptions& options) {
  const QSize size(options.width ? options.width : image.width(), options.height ? options.height : image.height());
  const QSize kept = options.crop
                         ? (size.scaled(image.size(), Qt::KeepAspectRatio) * options.cropShare).expandedTo({1, 1})
                         : image.size();
  const bool isDeep = hasSixteenBits(image);
  const QImage::Format withAlpha = isDeep ? QImage::Format_RGBA64 : QImage::Format_ARGB32;
  const QImage::Format opaque = isDeep ? QImage::Format_RGBX64 : QImage::Format_RGB32;
  // Scaling weights colours by their alpha, which must not count when it is not fed.
  return image.copy({QPoint(image.width() - kept.width(), image.height() - kept.height()) / 2, kept})
      .convertToFormat(withAlpha)
      .convertToFormat(options.channels == 4 ? withAlpha : opaque)
      .scaled(size, Qt::IgnoreAspectRatio, Qt::SmoothTransformation);
}

Result<Dims> imageDims(int width, int height, const ImageOptions& options, const Model& model, ValueId input) {
  const DeclaredType& declared = fedType(model, input);
  const Pattern pattern = imagePattern(model, input);
  if (pattern.size() < 2 || declared.element == ElementType::String || !declared.contained.empty()) {
    return fail("{} is {}, which cannot hold an image", model.value(input).name, declaredTypeText(declared));
  }
  Dims dims{height, width};
  if (!lacksChannelAxis(pattern) || options.channels > 1)
    dims.insert(options.channelsFirst ? dims.begin() : dims.end(), options.channels);
  for (auto axis = std::ssize(pattern) - std::ssize(dims); axis-- > 0;)
    dims.insert(dims.begin(), std::max<int64_t>(pattern[axis], 1));
  return dims;
}

Result<Tensor> imageTensor(const QImage& image, const ImageOptions& options, const Model& model, ValueId input) {
  const ElementType type = elementTypeFor(fedType(model, input));
  const bool isDeep = hasSixteenBits(image);
  const QImage fitted =
      fittedImage(image, options).convertToFormat(isDeep ? QImage::Format_RGBA64 : QImage::Format_RGBA8888);
  if (fitted.isNull()) return fail("There is not enough memory for an image of that size");
  const auto dims = imageDims(fitted.width(), fitted.height(), options, model, input);
  if (!dims) return fail(dims.error());
  const int64_t oneImage = int64_t{fitted.width()} * fitted.height() * options.channels;
  auto tensor = Tensor::allocate(ElementType::Float32, *dims);
  if (!tensor) return tensor;
  const std::span<float> values = tensor->mutableAs<float>();
  const auto write = isDeep ? writePixels<uint16_t> : writePixels<uint8_t>;
  write(fitted, options, !isFloating(type), values.first(oneImage));
  for (int64_t at = oneImage; at < tensor->count(); at += oneImage)
    std::copy_n(values.begin(), oneImage, values.begin() + at);
  return castExactly(*tensor, type);
}

}  // namespace onnxscope

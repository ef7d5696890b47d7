#pragma once

#include <array>
#include <string>

#include "app/widgets/feeds/image_file.h"
#include "core/model/ids.h"
#include "core/tensor/tensor.h"

namespace onnxscope {

// How an image becomes a tensor: each channel of each pixel is (level * scale - mean) / deviation.
struct ImageOptions {
  static constexpr int longestSide = longestImageSide;

  int width = 0;  // 0 keeps the image's own; likewise the height.
  int height = 0;
  bool crop = false;     // Keeps the proportions and cuts off what sticks out; otherwise the image is stretched.
  double cropShare = 1;  // Of what such a crop could keep, how much it does keep along each side.
  bool channelsFirst = true;
  int channels = 3;  // Grey, colour, or colour and alpha.
  bool bgr = false;
  double scale = 1;
  std::array<double, 3> mean{0, 0, 0};  // In the order of the tensor's channels; likewise the deviation.
  std::array<double, 3> deviation{1, 1, 1};
};

// What the image's depth, the input's shape and type, the model's metadata and its preprocessor_config.json suggest.
ImageOptions defaultImageOptions(const QImage& image, const Model& model, ValueId input);
// Takes the keys and values of --image: size=224x224, resize=crop, layout=nhwc, order=bgr, scale=1/255, mean=…, std=….
Result<> setImageOption(ImageOptions& options, std::string_view key, std::string_view value);

// The one input that is shaped like an image; otherwise fails, naming the inputs.
Result<ValueId> imageInputOf(const Model& model);

// The image at the size that is fed.
QImage fittedImage(const QImage& image, const ImageOptions& options);
// The shape that is fed for an image of that size.
Result<Dims> imageDims(int width, int height, const ImageOptions& options, const Model& model, ValueId input);
// In the input's type and rank, repeated to fill a batch of fixed size.
Result<Tensor> imageTensor(const QImage& image, const ImageOptions& options, const Model& model, ValueId input);

}  // namespace onnxscope

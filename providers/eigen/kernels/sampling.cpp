// Operators that read an image at computed, fractional coordinates.
#include <algorithm>
#include <cmath>

#include "providers/eigen/compute/thread_pool.h"
#include "providers/eigen/kernels/convolution.h"
#include "providers/eigen/kernels/interpolation.h"

namespace onnxscope::eigen {
namespace {

// A point of an image as a weighted sum of its pixels, built up one axis at a time.
class Sample {
 public:
  enum class Mode { Nearest, Linear, Cubic };

  void clear() { terms_.assign(1, {0, 1}); }

  // `inside` maps a whole coordinate to a position of the axis; any that it leaves outside reads as 0.
  void addAxis(double coordinate, int64_t length, Mode mode, FunctionRef<double(double)> inside) {
    if (mode == Mode::Nearest) coordinate = std::nearbyint(coordinate);
    const int reach = mode == Mode::Cubic ? 2 : 1;
    std::swap(terms_, previous_);
    terms_.clear();
    // Taps that land on one position are merged, so that there are never more terms than pixels.
    std::array<Term, 4> taps{};
    auto* end = taps.begin();
    for (int tap = 1 - reach; tap <= reach; ++tap) {
      const double whole = std::floor(coordinate) + tap;
      const double distance = std::abs(whole - coordinate);
      const double weight = mode == Mode::Cubic ? cubicWeight(distance, -0.75) : linearWeight(distance);
      const double position = inside(whole);
      if (weight == 0 || !(position >= 0 && position < static_cast<double>(length))) continue;
      auto* same = std::ranges::find(taps.begin(), end, static_cast<int64_t>(position), &Term::pixel);
      if (same == end) *end++ = {static_cast<int64_t>(position), 0};
      same->weight += weight;
    }
    for (const Term& tap : std::span(taps.begin(), end)) {
      for (const Term& term : previous_) terms_.push_back({term.pixel * length + tap.pixel, term.weight * tap.weight});
    }
  }

  void addAxis(double coordinate, int64_t length) {
    addAxis(coordinate, length, Mode::Linear, [](double whole) { return whole; });
  }

  double of(const double* image) const {
    double sum = 0;
    for (const Term& term : terms_) sum += term.weight * image[term.pixel];
    return sum;
  }

  double largestTermOf(const double* image) const {
    double best = terms_.size() < 4 ? 0 : -INFINITY;
    for (const Term& term : terms_) best = std::max(best, term.weight * image[term.pixel]);
    return best;
  }

 private:
  struct Term {
    int64_t pixel;
    double weight;
  };

  std::vector<Term> terms_;
  std::vector<Term> previous_;
};

double reflected(double x, double low, double high) {
  const double span = high - low;
  return span <= 0 ? low : high - std::abs(std::fmod(std::abs(x - low), 2 * span) - span);
}

void gridSample(Call& call) {
  const Tensor x = converted<double>(call.inputOfLeastRank(0, 3));
  const Tensor grid = converted<double>(call.inputOfRank(1, x.rank()));
  const Dims image = part(x.dims(), 2);
  const int axes = x.rank() - 2;
  call.inputOfShape(1, with(with(grid.dims(), 0, x.dims()[0]), axes + 1, axes));
  const std::string_view name = call.choice("mode", {"linear", "bilinear", "nearest", "cubic", "bicubic"});
  const auto mode = name == "nearest"         ? Sample::Mode::Nearest
                    : name.ends_with("cubic") ? Sample::Mode::Cubic
                                              : Sample::Mode::Linear;
  const std::string_view padding = call.choice("padding_mode", {"zeros", "border", "reflection"});
  const double margin = call.flag("align_corners") ? 0 : 0.5;
  const int64_t channels = x.dims()[1];
  Tensor y = zeros(ElementType::Float64, part(x.dims(), 0, 2) + part(grid.dims(), 1, axes + 1));
  const int64_t points = product(y.dims(), 2);
  const int64_t pixels = product(image);
  parallelFor(x.count() > 0 ? grid.count() / axes : 0, 50 + 4 * channels, [&](int64_t begin, int64_t end) {
    Sample sample;
    for (int64_t point = begin; point < end; ++point) {
      sample.clear();
      for (int axis = 0; axis < axes; ++axis) {
        const auto last = static_cast<double>(image[axis] - 1);
        const auto inside = [&](double at) {
          if (padding == "reflection") at = reflected(at, -margin, last + margin);
          return padding == "zeros" ? at : std::clamp(at, 0., last);
        };
        // The grid lists the innermost axis first.
        const double at = (grid.as<double>()[(point + 1) * axes - 1 - axis] + 1) / 2 * (last + 2 * margin) - margin;
        sample.addAxis(mode == Sample::Mode::Cubic ? at : inside(at), image[axis], mode, inside);
      }
      for (int64_t plane = point / points * channels; plane < (point / points + 1) * channels; ++plane) {
        y.mutableAs<double>()[plane * points + point % points] = sample.of(&x.as<double>()[plane * pixels]);
      }
    }
  });
  call.output(y, call.input(0).type());
}

// What the kernel covers in one image, as [channels, taps, positions].
Tensor deformedColumns(const Tensor& image, const Tensor& offsets, const Tensor& mask, const Window& window,
                       int64_t offsetGroups) {
  const int64_t taps = product(window.kernel);
  const int64_t positions = product(window.positions);
  const int64_t pixels = product(window.image);
  const int64_t channels = image.dims()[0] / offsetGroups;
  const int64_t axes = std::ssize(window.image);
  Tensor columns = allocate<double>({image.dims()[0], taps, positions});
  parallelFor(mask.count(), 100 + 4 * channels, [&](int64_t begin, int64_t end) {
    Sample sample;
    for (int64_t i = begin; i < end; ++i) {
      const int64_t groupTap = i / positions;
      const Dims tap = positionOf(groupTap % taps, window.kernel);
      const Dims position = positionOf(i % positions, window.positions);
      sample.clear();
      for (int64_t axis = 0; axis < axes; ++axis) {
        const int64_t regular =
            position[axis] * window.strides[axis] + tap[axis] * window.dilations[axis] - window.padBefore[axis];
        sample.addAxis(
            static_cast<double>(regular) + offsets.as<double>()[(groupTap * axes + axis) * positions + i % positions],
            window.image[axis]);
      }
      for (int64_t c = groupTap / taps * channels; c < (groupTap / taps + 1) * channels; ++c) {
        columns.mutableAs<double>()[c * taps * positions + i % (taps * positions)] =
            mask.as<double>()[i] * sample.of(&image.as<double>()[c * pixels]);
      }
    }
  });
  return columns;
}

void deformConv(Call& call) {
  const Window window = convolutionWindow(call, 1);
  const Tensor x = converted<double>(call.input(0));
  const Tensor w = converted<double>(call.input(1));
  const int64_t groups = call.positive("group", 1);
  const int64_t offsetGroups = call.positive("offset_group", 1);
  require(x.dims()[1] % offsetGroups == 0, "the channels of {} do not split into {} offset groups", call.operand(0),
          offsetGroups);
  const Dims maskDims = Dims{x.dims()[0], checkedProduct(offsetGroups, product(window.kernel))} + window.positions;
  const Tensor offsets =
      converted<double>(call.inputOfShape(2, with(maskDims, 1, checkedProduct(maskDims[1], x.rank() - 2))));
  const Tensor mask =
      call.has(4) ? converted<double>(call.inputOfShape(4, maskDims)) : broadcastTo(scalarOf(1, x.type()), maskDims);
  const Tensor bias = biasOf(call, 3, w.dims()[0]);
  Tensor y = zeros(x.type(), with(maskDims, 1, w.dims()[0]));
  const int64_t depth = product(w.dims(), 1);
  for (int64_t n = 0; n < x.dims()[0] && y.count() > 0; ++n) {
    const Tensor columns =
        deformedColumns(picked(x, 0, n), picked(offsets, 0, n), picked(mask, 0, n), window, offsetGroups);
    const Tensor sums = matrixProduct(w.reshaped({groups, w.dims()[0] / groups, depth}),
                                      columns.reshaped({groups, depth, columns.dims()[2]}));
    Copier(sums, y)(0, n * sums.count(), sums.count());
  }
  call.output(combined(BinaryOp::Add, std::move(y), bias.reshaped(bias.dims() + Dims(x.rank() - 2, 1))),
              call.input(0).type());
}

// One axis of a region of interest, cut into bins that are each sampled at several points.
struct Bins {
  double start;
  double size;
  int64_t samples;

  void addTo(Sample& sample, int64_t bin, int64_t point, int64_t length) const {
    const double at =
        start + size * (static_cast<double>(bin) + (static_cast<double>(point) + 0.5) / static_cast<double>(samples));
    const auto end = static_cast<double>(length);
    sample.addAxis(at < -1 || at > end ? at + (at < 0 ? -1 : 1) : std::clamp(at, 0., end - 1), length);
  }
};

Bins binsOf(const Call& call, double from, double to, int64_t count) {
  constexpr int64_t mostSamples = 4096;
  const bool halfPixel = call.opset >= 16 && call.choice("coordinate_transformation_mode",
                                                         {"half_pixel", "output_half_pixel"}) == "half_pixel";
  const double scale = call.real("spatial_scale", 1);
  const double size = std::max((to - from) * scale, halfPixel ? -INFINITY : 1.) / static_cast<double>(count);
  const int64_t ratio = call.integer("sampling_ratio", 0);
  const double samples = ratio > 0 ? static_cast<double>(ratio) : std::max(std::ceil(size), 0.);
  require(samples <= mostSamples, "a bin would be sampled {} times along one axis, and the limit is {}", samples,
          mostSamples);
  return {from * scale - (halfPixel ? 0.5 : 0), size, static_cast<int64_t>(samples)};
}

void roiAlign(Call& call) {
  const Tensor x = converted<double>(call.inputOfRank(0, 4));
  const int64_t count = call.inputOfRank(1, 2).dims()[0];
  const Tensor regions = converted<double>(call.inputOfShape(1, {count, 4}));
  const Dims images = call.inputOfShape(2, {count}).integers();
  const bool average = call.choice("mode", {"avg", "max"}) == "avg";
  const Dims& d = x.dims();
  const int64_t height = call.positive("output_height", 1);
  const int64_t width = call.positive("output_width", 1);
  Tensor y = zeros(x.type(), {count, d[1], height, width});
  parallelFor(x.count() > 0 ? count : 0, 16 * d[1] * height * width, [&](int64_t begin, int64_t end) {
    Sample sample;
    for (int64_t r = begin; r < end; ++r) {
      require(images[r] >= 0 && images[r] < d[0], "batch_indices holds {}, but {} has {} images", images[r],
              call.operand(0), d[0]);
      const double* box = &regions.as<double>()[4 * r];
      const Bins rows = binsOf(call, box[1], box[3], height);
      const Bins columns = binsOf(call, box[0], box[2], width);
      const int64_t points = rows.samples * columns.samples;
      for (int64_t i = 0; i < height * width * points; ++i) {
        const int64_t bin = i / points;
        sample.clear();
        rows.addTo(sample, bin / width, i % points / columns.samples, d[2]);
        columns.addTo(sample, bin % width, i % columns.samples, d[3]);
        for (int64_t c = 0; c < d[1]; ++c) {
          const double* image = &x.as<double>()[(images[r] * d[1] + c) * d[2] * d[3]];
          double& result = y.mutableAs<double>()[(r * d[1] + c) * height * width + bin];
          result = average ? result + sample.of(image) / static_cast<double>(points)
                           : std::max(i % points == 0 ? -INFINITY : result, sample.largestTermOf(image));
        }
      }
    }
  });
  call.output(y, call.input(0).type());
}

constexpr NamedKernel samplingTable[] = {
    {"DeformConv", deformConv}, {"GridSample", gridSample}, {"RoiAlign", roiAlign}};

}  // namespace

KernelTable samplingKernels() { return samplingTable; }

}  // namespace onnxscope::eigen

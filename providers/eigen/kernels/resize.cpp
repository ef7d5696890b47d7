// Every mode is separable, so the axes are resized one after another.
#include <algorithm>
#include <cmath>

#include "providers/eigen/compute/thread_pool.h"
#include "providers/eigen/kernels/call.h"
#include "providers/eigen/kernels/interpolation.h"

namespace onnxscope::eigen {
namespace {

struct Axis {
  int index;
  int64_t from;
  int64_t to = from;
  double exactTo = static_cast<double>(to);  // `from` times the scale, before rounding.
  double regionStart = 0;
  double regionEnd = 1;

  double scale() const { return exactTo / static_cast<double>(from); }
};

std::string_view transformOf(const Call& call) {
  if (call.opset < 11) return "asymmetric";
  return call.choice("coordinate_transformation_mode",
                     {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric",
                      "tf_half_pixel_for_nn", "tf_crop_and_resize"});
}

// Where a position of the result lies in the input.
double sourceOf(std::string_view transform, const Axis& axis, int64_t position) {
  const auto x = static_cast<double>(position);
  const auto from = static_cast<double>(axis.from);
  const auto to = static_cast<double>(axis.to);
  if (transform == "asymmetric") return x * from / axis.exactTo;
  if (transform == "align_corners") return axis.to == 1 ? 0 : x * (from - 1) / (axis.exactTo - 1);
  if (transform == "tf_crop_and_resize") {
    const double span = (axis.regionEnd - axis.regionStart) * (from - 1);
    return axis.regionStart * (from - 1) + (axis.to == 1 ? span / 2 : x * span / (axis.exactTo - 1));
  }
  const double centre = (x + 0.5) * from / axis.exactTo;
  if (transform == "tf_half_pixel_for_nn") return centre;
  if (transform == "pytorch_half_pixel" && axis.to == 1) return 0;
  return centre - 0.5 + (transform == "half_pixel_symmetric" ? from / 2 * (1 - to / axis.exactTo) : 0);
}

int64_t clampedIndex(double position, int64_t length) {
  return static_cast<int64_t>(std::fmin(std::fmax(position, 0), static_cast<double>(length - 1)));
}

Tensor nearest(const Call& call, const Tensor& x, const Axis& axis, const std::vector<double>& sources) {
  std::string_view mode = call.choice("nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"});
  if (call.opset < 11) mode = axis.scale() < 1 ? "ceil" : "floor";
  Dims indices;
  for (const double source : sources) {
    indices.push_back(clampedIndex(mode == "floor"                ? std::floor(source)
                                   : mode == "ceil"               ? std::ceil(source)
                                   : mode == "round_prefer_floor" ? std::ceil(source - 0.5)
                                                                  : std::floor(source + 0.5),
                                   axis.from));
  }
  return taken(x, axis.index, indices);
}

// The same number of weighted input positions for each position of the result.
struct Filter {
  int64_t taps;
  Dims indices;
  std::vector<double> weights;
};

Filter filterOf(const Call& call, bool cubic, const Axis& axis, const std::vector<double>& sources) {
  const double squeeze = call.flag("antialias") ? std::min(axis.scale(), 1.) : 1;
  const int64_t reach = sizeFrom(std::ceil((cubic ? 2 : 1) / squeeze));
  const double coefficient = call.real("cubic_coeff_a", -0.75);
  const bool excludeOutside = call.flag("exclude_outside");
  requireWithinLimits(ElementType::Float64, {axis.to, reach, 2});
  Filter filter{2 * reach};
  for (const double source : sources) {
    double total = 0;
    for (int64_t tap = 1 - reach; tap <= reach; ++tap) {
      const double position = std::floor(source) + static_cast<double>(tap);
      const double distance = std::abs(position - source) * squeeze;
      const bool excluded = excludeOutside && (position < 0 || position >= static_cast<double>(axis.from));
      filter.indices.push_back(clampedIndex(position, axis.from));
      total += filter.weights.emplace_back(excluded ? 0
                                           : cubic  ? cubicWeight(distance, coefficient)
                                                    : linearWeight(distance));
    }
    for (double& weight : std::span(filter.weights).last(filter.taps)) weight /= total;
  }
  return filter;
}

template <class T>
Tensor filtered(const Tensor& x, const Axis& axis, const Filter& filter) {
  Tensor y = zeros(x.type(), with(x.dims(), axis.index, axis.to));
  const int64_t inner = product(x.dims(), axis.index + 1);
  parallelFor(product(x.dims(), 0, axis.index), axis.to * filter.taps * inner, [&](int64_t begin, int64_t end) {
    for (int64_t outer = begin; outer < end; ++outer) {
      T* to = &y.mutableAs<T>()[outer * axis.to * inner];
      for (int64_t position = 0, k = 0; position < axis.to; ++position, to += inner) {
        for (; k < (position + 1) * filter.taps; ++k) {
          const auto weight = static_cast<T>(filter.weights[k]);
          const T* from = &x.as<T>()[(outer * axis.from + filter.indices[k]) * inner];
          for (int64_t i = 0; i < inner && weight != 0; ++i) to[i] += weight * from[i];
        }
      }
    }
  });
  return y;
}

Tensor extrapolated(const Call& call, const Tensor& x, const Axis& axis, const std::vector<double>& sources) {
  Tensor inside = allocate<bool>(Dims{axis.to} + Dims(x.rank() - axis.index - 1, 1));
  for (int64_t i = 0; i < axis.to; ++i) {
    inside.mutableAs<bool>()[i] = sources[i] >= 0 && sources[i] <= static_cast<double>(axis.from - 1);
  }
  return selected(inside, x, scalarOf(call.real("extrapolation_value", 0), x.type()));
}

std::vector<double> numbersIn(const Call& call, size_t slot) {
  const Tensor values = call.has(slot) ? converted<double>(call.input(slot)) : Tensor{};
  return {values.as<double>().begin(), values.as<double>().end()};
}

void applySizes(const Call& call, const Dims& sizes, std::vector<Axis>& axes) {
  const std::string_view policy = call.choice("keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"});
  double common = policy == "not_larger" ? INFINITY : 0;
  for (size_t i = 0; i < axes.size(); ++i) {
    require(sizes[i] >= 0, "sizes {} must not be negative", sizes);
    axes[i].to = sizes[i];
    axes[i].exactTo = static_cast<double>(sizes[i]);
    common = policy == "not_larger" ? std::min(common, axes[i].scale()) : std::max(common, axes[i].scale());
  }
  if (policy == "stretch") return;
  for (Axis& axis : axes) {
    axis.exactTo = common * static_cast<double>(axis.from);
    axis.to = sizeFrom(std::round(axis.exactTo));
  }
}

std::vector<Axis> axesOf(const Call& call, bool cropping) {
  const Tensor& x = call.input(0);
  std::vector<Axis> axes;
  for (const int64_t index : checkedAxes(call.integers("axes", upTo(x.rank())), x.rank())) {
    axes.push_back({static_cast<int>(index), x.dims()[index]});
  }
  std::vector<double> scales = numbersIn(call, call.opset < 11 ? 1 : 2);
  for (const float scale : call.reals("scales")) scales.push_back(scale);
  const Dims sizes = call.has(3) ? call.list(3) : Dims{};
  require(scales.empty() != sizes.empty(), "exactly one of scales and sizes must be given");
  require(scales.size() + sizes.size() == axes.size(), "{} has {} entries, but {} axes of {} are resized",
          sizes.empty() ? "scales" : "sizes", scales.size() + sizes.size(), axes.size(), call.operand(0));
  const std::vector<double> region = cropping ? numbersIn(call, 1) : std::vector<double>{};
  require(!cropping || region.size() == 2 * axes.size(), "{} must have {} entries", call.operand(1), 2 * axes.size());
  for (size_t i = 0; i < region.size(); ++i)
    (i < axes.size() ? axes[i].regionStart : axes[i - axes.size()].regionEnd) = region[i];
  for (size_t i = 0; i < scales.size(); ++i) {
    require(scales[i] > 0, "scale {} is {}, but must be positive", i, scales[i]);
    axes[i].exactTo = scales[i] * static_cast<double>(axes[i].from);
    // In float, as the scale is: 10 × 0.7 is 7 there, and just below 7 in double.
    axes[i].to = scales[i] == 1 ? axes[i].from : sizeFrom(static_cast<float>(axes[i].exactTo));
  }
  if (!sizes.empty()) applySizes(call, sizes, axes);
  return axes;
}

void resize(Call& call) {
  const ElementType type = call.input(0).type();
  const std::string_view mode = call.choice("mode", {"nearest", "linear", "bilinear", "cubic"});
  const std::string_view transform = transformOf(call);
  const bool cropping = transform == "tf_crop_and_resize";
  std::vector<Axis> axes = axesOf(call, cropping);
  Dims dims = call.input(0).dims();
  for (const Axis& axis : axes) dims[axis.index] = axis.to;
  if (requireWithinLimits(type, dims) == 0) return call.output(allocate(type, dims));
  require(call.input(0).count() > 0, "{} is empty, so there is nothing to make {} of", call.operand(0), dims);
  Tensor x = mode == "nearest" ? call.input(0) : converted(call.input(0), realCarrierOf(type));
  // Shrinking first keeps every intermediate result within the size of the input or of the result.
  for (const bool shrinking : {true, false}) {
    for (const Axis& axis : axes) {
      const bool unchanged = axis.scale() == 1 && axis.regionStart == 0 && axis.regionEnd == 1;
      if (unchanged || shrinking != (axis.to < axis.from)) continue;
      std::vector<double> sources(axis.to);
      for (int64_t i = 0; i < axis.to; ++i) sources[i] = sourceOf(transform, axis, i);
      const auto interpolate = [&]<class T>(T) {
        return filtered<T>(x, axis, filterOf(call, mode == "cubic", axis, sources));
      };
      x = mode == "nearest" ? nearest(call, x, axis, sources) : withRealCarrier(type, interpolate);
      if (cropping) x = extrapolated(call, x, axis, sources);
    }
  }
  const bool rounds = mode != "nearest" && !isFloating(type);
  call.output(rounds ? roundedAndSaturated(x, type) : x, type);
}

constexpr NamedKernel resizeTable[] = {{"Resize", resize}, {"Upsample", resize}};

}  // namespace

KernelTable resizeKernels() { return resizeTable; }

}  // namespace onnxscope::eigen

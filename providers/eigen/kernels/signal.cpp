#include <unsupported/Eigen/FFT>

#include <cmath>
#include <complex>

#include "providers/eigen/kernels/call.h"

namespace onnxscope::eigen {
namespace {

using Complex = std::complex<double>;

const Tensor& signalIn(const Call& call, int leastRank) {
  const Tensor& x = call.inputOfLeastRank(0, leastRank);
  require(x.dims().back() == 1 || x.dims().back() == 2,
          "the last axis of {} must be 1 for real values or 2 for complex ones", call.operand(0));
  return x;
}

// Transforms `x`, [..., samples, 1 or 2], after cutting or padding it to `length` samples.
Tensor fourier(const Tensor& x, int64_t length, bool inverse, bool onesided) {
  require(length > 0, "the transform's length is {}, but must be 1 or more", length);
  const int64_t parts = x.dims().back();
  const int64_t given = x.dims()[x.rank() - 2];
  const bool toReal = inverse && onesided;
  require(!onesided || parts == (inverse ? 2 : 1),
          "a one-sided transform takes a real signal, and its inverse a complex one");
  const int64_t read = std::min(given, toReal ? length / 2 + 1 : length);
  const int64_t written = onesided && !inverse ? length / 2 + 1 : length;
  Tensor y = allocate<double>(part(x.dims(), 0, x.rank() - 2) + Dims{written, toReal ? 1 : 2});
  Eigen::FFT<double> fft;
  std::vector<Complex> in;
  std::vector<Complex> out;
  double* to = y.mutableAs<double>().data();
  for (int64_t row = 0; to != y.as<double>().data() + y.count(); ++row) {
    in.assign(length, {});
    for (int64_t i = 0; i < read; ++i) {
      const double* sample = &x.as<double>()[(row * given + i) * parts];
      in[i] = {sample[0], parts == 2 ? sample[1] : 0};
      if (toReal && i > 0) in[length - i] = std::conj(in[i]);
    }
    out = in;
    // Eigen's transform cannot take a single sample.
    if (length > 1) inverse ? fft.inv(out.data(), in.data(), length) : fft.fwd(out.data(), in.data(), length);
    for (int64_t i = 0; i < written; ++i) {
      *to++ = out[i].real();
      if (!toReal) *to++ = out[i].imag();
    }
  }
  return y;
}

void dft(Call& call) {
  const Tensor& x = signalIn(call, 2);
  const int axis =
      call.opset < 20 ? call.axis(x.rank(), 1) : checkedAxis(call.has(2) ? call.single(2).integer(0) : -2, x.rank());
  require(axis != x.rank() - 1, "axis must not be the last, which holds the real and imaginary parts");
  const bool inverse = call.flag("inverse");
  const bool onesided = call.flag("onesided");
  const int64_t given = x.dims()[axis];
  const int64_t length = call.has(1) ? call.single(1).integer(0) : inverse && onesided ? 2 * (given - 1) : given;
  const Tensor y = fourier(converted<double>(axisMoved(x, axis, x.rank() - 2)), length, inverse, onesided);
  call.output(axisMoved(y, x.rank() - 2, axis), x.type());
}

void stft(Call& call) {
  // Some exporters leave out the last axis of a real signal.
  const Tensor x = converted<double>(call.input(0).rank() == 2 ? call.input(0).reshaped(call.input(0).dims() + Dims{1})
                                                               : signalIn(call, 3));
  require(x.rank() == 3, "{} must have rank 3", call.operand(0));
  const Dims& d = x.dims();
  const int64_t step = call.single(1).integer(0);
  const int64_t length = call.has(3) ? call.single(3).integer(0) : call.has(2) ? call.input(2).count() : d[1];
  require(step > 0, "frame_step is {}, but must be 1 or more", step);
  require(length > 0 && length <= d[1], "a frame has {} samples, but must have from 1 to the {} of {}", length, d[1],
          call.operand(0));
  Tensor frames = strided(x, {d[0], (d[1] - length) / step + 1, length, d[2]}, {d[1] * d[2], step * d[2], d[2], 1});
  if (call.has(2))
    frames = combined(BinaryOp::Mul, std::move(frames), call.inputOfShape(2, {length}).reshaped({length, 1}));
  call.output(fourier(frames, length, false, call.flag("onesided", true)), call.input(0).type());
}

void melWeightMatrix(Call& call) {
  const int64_t bands = call.single(0).integer(0);
  const int64_t length = call.single(1).integer(0);
  require(length >= 0, "dft_length is {}, but must not be negative", length);
  Tensor y = zeros(ElementType::Float64, {length / 2 + 1, bands});
  const auto mel = [&](size_t slot) { return 2595 * std::log10(1 + call.single(slot).number(0) / 700); };
  const auto edge = [&](int64_t i) {
    const double hertz =
        700 *
        (std::pow(10, (mel(3) + (mel(4) - mel(3)) * static_cast<double>(i) / static_cast<double>(bands + 2)) / 2595) -
         1);
    const double bin = std::floor(static_cast<double>(length + 1) * hertz / call.single(2).number(0));
    require(bin >= 0 && bin < static_cast<double>(y.dims()[0]), "{} Hz is not between 0 and half the sample rate",
            hertz);
    return static_cast<int64_t>(bin);
  };
  for (int64_t band = 0; band < bands; ++band) {
    const int64_t peak = edge(band + 1);
    for (const int64_t foot : {edge(band), edge(band + 2)}) {
      for (int64_t bin = std::min(foot, peak); bin <= std::max(foot, peak); ++bin) {
        y.mutableAs<double>()[bin * bands + band] =
            bin == peak ? 1 : static_cast<double>(bin - foot) / static_cast<double>(peak - foot);
      }
    }
  }
  call.output(y, call.elementType("output_datatype", ElementType::Float32));
}

constexpr NamedKernel signalTable[] = {{"DFT", dft}, {"MelWeightMatrix", melWeightMatrix}, {"STFT", stft}};

}  // namespace

KernelTable signalKernels() { return signalTable; }

}  // namespace onnxscope::eigen

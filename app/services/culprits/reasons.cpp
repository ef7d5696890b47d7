#include "app/services/culprits/reasons.h"

#include <fmt/format.h>

#include <cmath>

#include "core/base/text.h"

namespace onnxscope {
namespace culprits {
namespace {

using Reason = Culprit::Reason;

struct Explanation {
  Reason reason;
  std::string text;
};

std::string spanText(double low, double high) { return fmt::format("{} to {}", roundedText(low), roundedText(high)); }

// "3 of its 1,024 values".
std::string partText(int64_t part, const RoundingProfile& profile) {
  return fmt::format("{} of its {}", fmt::group_digits(part), counted(profile.count, "value"));
}

Explanation plainRounding(const Culprit& culprit, const RoundingProfile& profile) {
  const double own = profile.error.decibels();
  const std::string text =
      fmt::format("Its range fits its values, and plain rounding leaves it at {}.", decibelText(own));
  constexpr double noticeable = 6;
  return {Reason::Rounding, own > culprit.snrDb + noticeable ? text + " Later nodes magnify that error." : text};
}

Explanation ofFloatingType(const Culprit& culprit, const RoundingProfile& profile) {
  const std::string_view type = typeName(culprit.type);
  if (profile.outside > 0 && profile.masked >= profile.outside) {
    return {Reason::Mask, fmt::format("It holds a mask of {}, and {} ends at {}.", roundedText(profile.min), type,
                                      roundedText(profile.grid.low))};
  }
  if (profile.outside > 0) {
    return {Reason::Overflow,
            fmt::format("It reaches {}, and {} ends at {}. That overflows {}.", roundedText(profile.magnitude()), type,
                        roundedText(profile.grid.high), partText(profile.outside, profile))};
  }
  if (profile.flushedNoise > profile.error.noise / 2) {
    return {Reason::Underflow,
            fmt::format("It is too small for {}, which turns {} into 0.", type, partText(profile.flushed, profile))};
  }
  return plainRounding(culprit, profile);
}

Explanation ofIntegers(const Culprit& culprit, const RoundingProfile& profile) {
  const NarrowRange& grid = profile.grid;
  const std::string values = spanText(profile.min, profile.max);
  const std::string range = spanText(grid.low, grid.high);
  const double levels = std::exp2(bitWidth(culprit.type));
  const double mostRoundingNoise = static_cast<double>(profile.count) * grid.step * grid.step;
  const bool isScaled =
      std::abs(profile.gain - 1) > 0.1 && profile.error.noise - profile.outsideNoise > mostRoundingNoise;

  // The range of a bias in 32 bits is vast whatever its values are, so only its step says anything.
  const bool isWide = bitWidth(culprit.type) >= 32;

  if (!isWide && profile.masked > 0 && profile.masked < profile.count && grid.low < -10 * profile.unmasked &&
      profile.flushed > 0) {
    return {Reason::Mask,
            fmt::format("It holds a mask of {}, which stretches its step to {}. Its other values reach only {}, "
                        "so rounding turns {} into 0.",
                        roundedText(profile.min), roundedText(grid.step), roundedText(profile.unmasked),
                        partText(profile.flushed, profile))};
  }
  if (!isWide && !culprit.isWeight && grid.low < -1e9 && profile.magnitude() < grid.step) {
    return {Reason::Mask,
            fmt::format("Its range reaches {}, as it does when calibration meets a mask. Its values lie from {}, "
                        "so they all become 0.",
                        roundedText(grid.low), values)};
  }
  if (isScaled && culprit.isWeight) {
    return {Reason::OtherValues,
            fmt::format("It is {} times the original's, so its scale is probably wrong.", roundedText(profile.gain))};
  }
  if (profile.outsideNoise > profile.error.noise / 2) {
    return {Reason::Clipped, fmt::format("Its values lie from {}, but its range is {}. That clips {}.", values, range,
                                         partText(profile.outside, profile))};
  }
  if (profile.error.noise > mostRoundingNoise) {
    return {Reason::OtherValues,
            fmt::format("It differs from the original's by more than rounding to a step of {} can explain.",
                        roundedText(grid.step))};
  }
  const double levelsUsed = std::floor((profile.max - profile.min) / grid.step) + 1;
  constexpr double levelsOfByte = 256;
  if (isWide && levelsUsed * 6 < levelsOfByte) {
    return {Reason::WideRange,
            fmt::format("Its step of {}{} is too coarse for its values, which lie from {}. Rounding turns {} into 0. "
                        "The step of a bias is that of its layer's input times that of its weight.",
                        grid.scales > 1 ? "up to " : "", roundedText(grid.step), values,
                        partText(profile.flushed, profile))};
  }
  if (!isWide && levelsUsed * 6 < levels) {
    return {Reason::WideRange,
            fmt::format("Its values lie from {}, but its range is {}. They use {:.0f} of its {:.0f} levels.", values,
                        range, levelsUsed, levels)};
  }
  const double spread = profile.medianChannel > 0 ? profile.widestChannel / profile.medianChannel : 1;
  const bool hasUnlikeChannels = grid.scales == 1 && spread > (culprit.isWeight ? 2.5 : 6);
  const bool hasOutliers = profile.magnitude() > 6 * profile.bulk && profile.bulk > 0;
  if (hasOutliers && !(hasUnlikeChannels && culprit.isWeight)) {
    return {Reason::Outliers,
            fmt::format("99% of its values are within {} of 0, but a few reach {}. They stretch its step to {}.",
                        roundedText(profile.bulk), roundedText(profile.magnitude()), roundedText(grid.step))};
  }
  if (hasUnlikeChannels) {
    return {
        Reason::UnlikeChannels,
        fmt::format("All its channels share one step of {}. The widest reaches {}, but half of them stay within {}.",
                    roundedText(grid.step), roundedText(profile.widestChannel), roundedText(profile.medianChannel))};
  }
  constexpr double ruinedDb = 10;
  if (profile.error.decibels() < ruinedDb && profile.flushedNoise > profile.error.noise / 2) {
    return {Reason::Underflow, fmt::format("It is too small for its step of {}, which turns {} into 0.",
                                           roundedText(grid.step), partText(profile.flushed, profile))};
  }
  return plainRounding(culprit, profile);
}

}  // namespace

void explain(Culprit& culprit) {
  const RoundingProfile& profile = *culprit.profile;
  auto [reason, text] = profile.grid.step > 0 ? ofIntegers(culprit, profile) : ofFloatingType(culprit, profile);
  culprit.reason = reason;
  culprit.why = std::move(text);
}

}  // namespace culprits

namespace {

std::pair<std::string_view, std::string_view> wordsFor(Culprit::Reason reason) {
  switch (reason) {
    using enum Culprit::Reason;
    case Unknown: break;
    case Rounding: return {"rounding", "plain rounding"};
    case Mask: return {"mask", "a mask in its range"};
    case Clipped: return {"clipped", "clipped"};
    case WideRange: return {"wide-range", "too wide a range"};
    case Outliers: return {"outliers", "too coarse for its outliers"};
    case UnlikeChannels: return {"unlike-channels", "one scale for unlike channels"};
    case OtherValues: return {"other-values", "not the original's values"};
    case Overflow: return {"overflow", "past its type's range"};
    case Underflow: return {"underflow", "too small for its type"};
  }
  return {};
}

}  // namespace

std::string_view reasonName(Culprit::Reason reason) { return wordsFor(reason).first; }
std::string_view reasonText(Culprit::Reason reason) { return wordsFor(reason).second; }

std::string Culprit::kindText() const {
  return fmt::format("{} {}", typeName(type), isWeight ? "weight" : "activation");
}

}  // namespace onnxscope

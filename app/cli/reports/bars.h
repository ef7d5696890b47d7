#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <string>

namespace onnxscope {

// A bar of block characters for a share from 0 to 1, padded to `width` columns.
inline std::string barText(double share, int width) {
  constexpr std::array<const char*, 9> blocks{" ", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"};
  const auto eighths = static_cast<int>(std::ceil(std::clamp(std::isfinite(share) ? share : 0, 0.0, 1.0) * width * 8));
  std::string bar;
  for (int column = 0; column < width; ++column) bar += blocks[std::clamp(eighths - 8 * column, 0, 8)];
  return bar;
}

}  // namespace onnxscope

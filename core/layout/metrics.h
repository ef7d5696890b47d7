#pragma once

#include <array>
#include <string_view>

namespace onnxscope::layout {

enum class Face { Title, Small };
inline constexpr int faceCount = 2;

// Measures text without a font engine, from a table of advances.
struct TextMetrics {
  struct Advances {
    std::array<float, 128> ascii{};
    float other = 0;
  };

  std::array<Advances, faceCount> faces;

  // Rounded up to an even number, so that what is centred lies on whole pixels.
  double width(Face face, std::string_view text) const;
};

// The measures of the parts, which the layout reserves and the painter fills.
namespace measure {
inline constexpr double padding = 10;
inline constexpr double wordGap = 8;
inline constexpr double nameGap = 4;  // Between the name and the text of a row in a header.
inline constexpr double header = 22;
inline constexpr double row = 16;
inline constexpr double aroundRows = 3;
inline constexpr double button = 18;
inline constexpr double pill = 22;
inline constexpr double collapsed = 46;
inline constexpr double sheet = 3;  // How far each of the two sheets behind a stack shows.
inline constexpr double frameHeader = 24;
inline constexpr double framePadding = 12;
inline constexpr double labelLine = 14;
inline constexpr double besideWire = 6;  // Between a wire and its label.
inline constexpr double stub = 18;
inline constexpr double arrow = 6;
inline constexpr double picker = 26;  // Across its cells.
inline constexpr double pickerCell = 17;
inline constexpr double widestText = 420;
inline constexpr double widestName = 150;
inline constexpr double widestLabel = 170;
}  // namespace measure

}  // namespace onnxscope::layout

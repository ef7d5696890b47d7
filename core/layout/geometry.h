#pragma once

#include <algorithm>

namespace onnxscope::layout {

// In pixels at 100% zoom. Doubles, because a flat model is millions of pixels long.
struct Point {
  double x = 0;
  double y = 0;

  Point operator+(Point other) const { return {x + other.x, y + other.y}; }
  bool operator==(const Point&) const = default;
};

struct Extent {
  double width = 0;
  double height = 0;
};

struct Rect {
  double left = 0;
  double top = 0;
  double right = 0;
  double bottom = 0;

  static Rect around(Point point) { return {point.x, point.y, point.x, point.y}; }
  static Rect between(Point a, Point b) { return around(a).united(around(b)); }
  // Centred on x, and reaching down from `top`.
  static Rect hanging(double x, double top, Extent size) {
    return {x - size.width / 2, top, x + size.width / 2, top + size.height};
  }

  double width() const { return right - left; }
  double height() const { return bottom - top; }
  Point centre() const { return {(left + right) / 2, (top + bottom) / 2}; }
  Rect moved(Point by) const { return {left + by.x, top + by.y, right + by.x, bottom + by.y}; }
  Rect grown(double margin) const { return {left - margin, top - margin, right + margin, bottom + margin}; }
  Rect united(const Rect& other) const {
    return {std::min(left, other.left), std::min(top, other.top), std::max(right, other.right),
            std::max(bottom, other.bottom)};
  }
  bool contains(Point point) const {
    return left <= point.x && point.x <= right && top <= point.y && point.y <= bottom;
  }
  bool encloses(const Rect& other) const { return united(other) == *this; }
  bool touches(const Rect& other) const {
    return left <= other.right && other.left <= right && top <= other.bottom && other.top <= bottom;
  }
  bool operator==(const Rect&) const = default;
};

inline Point transposed(Point point) { return {point.y, point.x}; }
inline Extent transposed(Extent size) { return {size.height, size.width}; }
inline Rect transposed(const Rect& rect) { return {rect.top, rect.left, rect.bottom, rect.right}; }

}  // namespace onnxscope::layout

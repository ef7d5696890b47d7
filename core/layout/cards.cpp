#include "core/layout/cards.h"

namespace onnxscope::layout {
namespace {

using namespace measure;

constexpr double narrowestCard = 72;
constexpr double narrowestModule = 168;

double rowWidth(const Row& line, const TextMetrics& metrics, double gap) {
  const double name = metrics.width(Face::Small, line.name);
  return name + (name > 0 ? gap : 0) + metrics.width(Face::Small, line.text) +
         (line.action == Row::Action::None ? 0 : button);
}

double headerRowWidth(const Row& line, const TextMetrics& metrics) {
  return rowWidth(line, metrics, nameGap) + padding;
}

double headingWidth(const Box& box, const TextMetrics& metrics, double widestCaption) {
  const double caption = std::min(widestCaption, metrics.width(Face::Small, box.caption));
  return metrics.width(Face::Title, box.title) + (caption > 0 ? wordGap + caption : 0);
}

}  // namespace

Extent cardSize(const Box& box, const TextMetrics& metrics) {
  if (box.kind == BoxKind::Collapsed) {
    const double title = metrics.width(Face::Title, box.title) + button;
    return {std::max(narrowestModule, 2 * padding + 4 + std::max(title, metrics.width(Face::Small, box.caption))),
            collapsed};
  }
  double width = headingWidth(box, metrics, widestName) + (box.isClosed() ? button - 4 : 0);
  if (box.isTerminal()) return {width + pill, pill};
  for (const Row& line : box.rows) {
    width =
        box.hasRowsInHeader ? width + headerRowWidth(line, metrics) : std::max(width, rowWidth(line, metrics, wordGap));
  }
  const auto rows = static_cast<double>(box.hasRowsInHeader ? 0 : box.rows.size());
  return {std::max(narrowestCard, width + 2 * padding), header + (rows > 0 ? 2 * aroundRows + row * rows : 0)};
}

bool isPile(const Box& box, const Structure& structure) {
  if (box.kind == BoxKind::Layers) return box.layerCount > 1;
  return box.module >= 0 ? structure.modules[box.module].layers > 0 : box.values.size() > 1;
}

Rect rowRect(const Box& box, int index, const Rect& card, const TextMetrics& metrics) {
  if (!box.hasRowsInHeader) {
    const double top = card.top + header + aroundRows + index * row;
    return {card.left, top, card.right, top + row};
  }
  double right = card.right - padding / 2;
  for (int later = index + 1; later < std::ssize(box.rows); ++later) right -= headerRowWidth(box.rows[later], metrics);
  // A row that an edit has made longer leaves the title its place.
  const double left = std::max(right - headerRowWidth(box.rows[index], metrics),
                               std::min(right, card.left + padding + metrics.width(Face::Title, box.title)));
  return {left, card.centre().y - row / 2, right, card.centre().y + row / 2};
}

double frameTitleWidth(const Box& box, const TextMetrics& metrics) {
  return headingWidth(box, metrics, widestText) + button + 2 * padding;
}

double markWidth(const Outlet& outlet, const TextMetrics& metrics) {
  return outlet.mark.empty() ? 0 : metrics.width(Face::Small, outlet.mark) + padding;
}

}  // namespace onnxscope::layout

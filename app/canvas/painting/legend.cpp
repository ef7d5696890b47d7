#include "app/canvas/painting/legend.h"

#include <QPainter>

namespace onnxscope::canvas {
namespace {

constexpr size_t mostLegendLines = 6;
constexpr double legendLine = 15;
constexpr double widestMeaning = 230;

std::vector<layout::ShortNames::Entry> legendLines(const layout::Diagram& diagram) {
  const size_t all = diagram.legend.size();
  const size_t shown = all > mostLegendLines ? mostLegendLines - 1 : all;
  std::vector<layout::ShortNames::Entry> lines;
  for (const auto& entry : std::span(diagram.legend).first(shown)) {
    lines.push_back({entry.name, layout::cardText(entry.meaning)});
  }
  if (shown < all) lines.push_back({"", fmt::format("and {} more", all - shown)});
  return lines;
}

double legendColumn(const std::vector<layout::ShortNames::Entry>& lines,
                    std::string layout::ShortNames::Entry::* column) {
  double width = 0;
  for (const auto& line : lines) width = std::max(width, textMetrics().width(layout::Face::Small, line.*column));
  return std::min(width, widestMeaning) + layout::measure::padding;
}

}  // namespace

QSizeF legendSize(const layout::Diagram& diagram) {
  const auto lines = legendLines(diagram);
  using Entry = layout::ShortNames::Entry;
  return {legendColumn(lines, &Entry::name) + legendColumn(lines, &Entry::meaning) - layout::measure::wordGap,
          legendLine * static_cast<double>(lines.size())};
}

void paintLegend(QPainter& painter, const layout::Diagram& diagram, const Colours& colours, TextCache& textCache) {
  const auto lines = legendLines(diagram);
  const double names = legendColumn(lines, &layout::ShortNames::Entry::name);
  double y = legendLine / 2;
  for (const auto& [name, meaning] : lines) {
    TextCache::draw(painter, textCache.fit(Style::SmallBold, name, names), {0, y}, colours.label);
    TextCache::draw(painter, textCache.fit(Style::Small, meaning, widestMeaning), {names, y}, colours.theme.muted);
    y += legendLine;
  }
}

}  // namespace onnxscope::canvas

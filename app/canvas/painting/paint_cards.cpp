#include <numeric>

#include "app/canvas/painting/brush.h"
#include "core/layout/cards.h"

namespace onnxscope::canvas {
namespace {

using layout::BoxKind;
using layout::Row;
using namespace layout::measure;

constexpr double cardRadius = 6;
constexpr double moduleRadius = 8;
constexpr double iconRadius = 8;
constexpr double overhang = 80;  // Of badges and rings.

class CardPainter {
 public:
  CardPainter(const Brush& brush, int index)
      : brush_(brush),
        theme_(brush.colours.theme),
        index_(index),
        box_(brush.box(index)),
        flags_(brush.overlay.boxes[index]),
        rect_(brush.snapped(qt(brush.placement.boxes[index]))),
        radius_(box_.isTerminal()                 ? pill / 2
                : box_.kind == BoxKind::Collapsed ? moduleRadius
                                                  : cardRadius),
        isReadable_(brush.zoom >= readingZoom),
        colours_(cardColours()) {}

  void paint() const {
    paintStack();
    paintRings();
    brush_.panel(rect_, radius_, colours_.header, colours_.border);
    if (!isReadable_) {
      brush_.textAround(rect_.center(), Style::Large, box_.title, rect_.width() - padding, colours_.title);
    } else if (box_.kind == BoxKind::Collapsed) {
      paintModule();
    } else {
      paintHeader();
      paintRows();
    }
    if (has(Dimmed)) fade(0.72F);
    if (ownChange() == ChangeMark::Removed) fade(0.4F);
    if (isReadable_) paintIcons();
  }

 private:
  bool has(int flags) const { return (flags_ & flags) != 0; }
  bool isHovered() const { return brush_.hover.box == index_; }
  const layout::Module& module() const { return brush_.scene.structure->modules[box_.module]; }

  QColor colourOf(ChangeMark change) const { return signalColour(brush_.colours, lookOf(change).flag); }

  std::optional<ChangeMark> ownChange() const {
    const auto changes = brush_.overlay.changes.find(index_);
    return changes == brush_.overlay.changes.end() ? std::nullopt : changes->second.own;
  }

  Colours::Card cardColours() const {
    const Colours& colours = brush_.colours;
    Colours::Card card = colours.of(box_);
    if (box_.isTerminal()) return card;
    if (const auto heat = brush_.overlay.heat.find(index_); heat != brush_.overlay.heat.end()) {
      card.header = theme_.tint(colours.heat, heat->second * (theme_.dark ? 0.5 : 0.7));
      card.title = theme_.text;
    }
    if (const std::optional<ChangeMark> change = ownChange()) {
      const QColor colour = colourOf(*change);
      card = {.solid = colour, .header = theme_.tint(colour, 0.2), .border = colour, .title = theme_.text};
    }
    if (has(OnPath | Cause)) card.border = colours.cause;
    if (has(OnPath | Cause)) card.header = mixed(card.header, colours.cause, 0.14);
    if (has(Failed)) card = {theme_.failure, theme_.tint(theme_.failure, 0.14), theme_.failure, theme_.text};
    if (isHovered()) card.border = mixed(card.border, theme_.text, 0.35);
    return card;
  }

  void paintStack() const {
    if (!layout::isPile(box_, *brush_.scene.structure)) return;
    for (const int step : {2, 1}) {
      const QColor border = mixed(colours_.border, theme_.canvas, 0.25 * step);
      brush_.panel(rect_.translated(step * sheet, step * sheet), radius_,
                   box_.isTerminal() ? theme_.surface : colours_.header, border);
    }
  }

  void ring(double from, double to, const QColor& colour) const {
    const double middle = (from + to) / 2;
    brush_.painter.setPen(QPen(colour, to - from));
    brush_.painter.setBrush(Qt::NoBrush);
    brush_.painter.drawRoundedRect(rect_.adjusted(-middle, -middle, middle, middle), radius_ + middle,
                                   radius_ + middle);
  }

  void paintRings() const {
    QColor colour = signalColour(brush_.colours, flags_ & ~Breakpoint);
    if (!colour.isValid()) return;
    const bool isStrong = has(Failed | Selected | Current | Cause | Warned);
    if (isStrong) ring(-1, 1.5, colour);
    if (has(Selected)) colour = theme_.accent;
    isStrong ? ring(1.5, 5, translucent(colour, 0.25F)) : ring(0, 4, translucent(colour, 0.4F));
  }

  void paintButton() const {
    const QRectF toggle = qt(brush_.scene.buttonRect(index_));
    const bool isHot = isHovered() && brush_.hover.onButton && brush_.hover.row < 0;
    if (isHot) brush_.fill(toggle, 5, theme_.tint(theme_.accent, 0.25));
    brush_.symbol(Symbol::Right, toggle.center(), 3.5, isHot ? theme_.accent : colours_.solid);
  }

  void paintHeader() const {
    const bool hasBody = !box_.rows.empty() && !box_.hasRowsInHeader;
    const double margin = box_.isTerminal() ? pill / 2 : padding;
    const double middle = hasBody ? rect_.top() + header / 2 : rect_.center().y();
    const double start = rect_.left() + margin + (box_.isClosed() ? button - 5 : 0);
    const double end =
        box_.rows.empty() || hasBody ? rect_.right() - margin : brush_.scene.rowRect(index_, 0).left - padding / 2;
    if (box_.isClosed()) paintButton();
    const TextCache::Line& title =
        brush_.textCache.fit(Style::Title, box_.title, std::min(end - start + 2, widestText));
    const bool isAlone = box_.caption.empty() && box_.rows.empty() && !box_.isClosed();
    const double left = isAlone ? rect_.center().x() - title.width / 2 : start;
    TextCache::draw(brush_.painter, title, {left, middle}, colours_.title);
    const double after = left + title.width + wordGap;
    const QColor muted = mixed(colours_.title, colours_.header, box_.isTerminal() ? 0.25 : 0.18);
    if (end > after && brush_.zoom >= detailZoom)
      brush_.textFrom({after, middle + 1}, Style::Small, box_.caption, end - after + 3, muted);
  }

  // On the surface's colour: below the header, or at its right end.
  void paintRows() const {
    if (box_.rows.empty()) return;
    const double inset = brush_.thickness(1);
    if (box_.hasRowsInHeader) {
      const layout::Rect first = brush_.scene.rowRect(index_, 0);
      const QRectF well(QPointF(first.left, first.top), QPointF(rect_.right() - 4, first.bottom));
      brush_.fill(brush_.snapped(well), 3.5, mixed(colours_.header, theme_.dark ? theme_.canvas : theme_.surface, 0.7));
    } else {
      const QRectF body = rect_.adjusted(inset, header, -inset, -inset);
      brush_.fill(body, radius_ - inset, theme_.surface);
      brush_.painter.fillRect(QRectF(body.topLeft(), QSizeF(body.width(), radius_)), theme_.surface);
    }
    for (int index = 0; index < std::ssize(box_.rows); ++index) paintRow(index);
  }

  void paintRow(int index) const {
    const Row& line = box_.rows[index];
    const QRectF rect = qt(brush_.scene.rowRect(index_, index));
    const double margin = box_.hasRowsInHeader ? padding / 2 : padding;
    uint16_t flags = 0;
    for (const ValueId value : line.values) {
      const auto marked = brush_.overlay.foldedValues.find(value);
      if (marked != brush_.overlay.foldedValues.end()) flags |= marked->second;
    }
    if (const QColor mark = signalColour(brush_.colours, flags); mark.isValid()) {
      brush_.fill(rect.adjusted(margin / 2 - 2, 0, 2 - margin / 2, 0), 3, theme_.tint(mark, 0.25));
    }
    const double middle = rect.center().y();
    const double right = rect.right() - margin - (line.action == Row::Action::None ? 0 : button - 2);
    const double room = right - rect.left() - margin;
    const bool enters = line.action == Row::Action::Enter;
    const double name = brush_.textFrom({rect.left() + margin, middle}, Style::Small, line.name, room,
                                        enters ? theme_.accent : theme_.muted);
    brush_.textUpTo({right, middle}, Style::Small, line.text, room - name, enters ? theme_.muted : theme_.text);
    if (line.action == Row::Action::None) return;
    const Symbol symbol = enters ? Symbol::Right : line.action == Row::Action::Unfold ? Symbol::Plus : Symbol::Minus;
    const bool isHot = isHovered() && brush_.hover.row == index && brush_.hover.onButton;
    const QPointF centre(rect.right() - margin - 5, middle);
    if (isHot) brush_.fill(QRectF(centre - QPointF(7, 7), QSizeF(14, 14)), 4, theme_.tint(theme_.accent, 0.18));
    brush_.symbol(symbol, centre, 3, isHot || enters ? theme_.accent : theme_.muted, 1.2);
  }

  void paintModule() const {
    const QRectF toggle = qt(brush_.scene.buttonRect(index_));
    paintButton();
    const double left = rect_.left() + padding + 2;
    const double right = rect_.right() - padding - 2;
    brush_.textFrom({toggle.right() + 1, toggle.center().y()}, Style::Title, box_.title, right - toggle.right(),
                    theme_.text);
    brush_.textFrom({left, rect_.top() + 29}, Style::Small, box_.caption, right - left, theme_.muted);
    paintMix(QRectF(left, rect_.bottom() - 8, right - left, 3));
  }

  // What kinds of operator a module holds.
  void paintMix(const QRectF& bar) const {
    const double all = std::accumulate(module().mix.begin(), module().mix.end(), 0);
    double x = bar.left();
    for (size_t category = 0; category < module().mix.size(); ++category) {
      const double width = (bar.width() + 1) * module().mix[category] / all;
      const QColor& colour = brush_.colours.categories[category].border;
      if (width > 1) brush_.painter.fillRect(QRectF(x, bar.top(), width - 1, bar.height()), colour);
      x += width;
    }
  }

  void fade(float opacity) const { brush_.fill(rect_, radius_, translucent(brush_.groundOf(index_), opacity)); }

  void icon(QPointF centre, Symbol symbol, const QColor& colour, double radius = iconRadius) const {
    const QRectF disc(centre - QPointF(radius, radius), QSizeF(2 * radius, 2 * radius));
    brush_.panel(disc.adjusted(-1.5, -1.5, 1.5, 1.5), radius + 1.5, colour, brush_.groundOf(index_), 1.5);
    brush_.symbol(symbol, centre, radius * (symbol == Symbol::Cross ? 0.36 : 0.46), theme_.surface, radius / 4.5);
  }

  void paintChanges(const BoxChanges& changes, QPointF corner) const {
    const auto add = [&](ChangeMark change, const std::string& text) {
      corner.setX(brush_.chip(corner, text, colourOf(change), theme_.surface) - 3);
    };
    for (auto hidden = changes.hidden.rbegin(); hidden != changes.hidden.rend(); ++hidden) {
      add(hidden->first, lookOf(hidden->first).sign + std::to_string(hidden->second));
    }
    if (changes.own) add(*changes.own, lookOf(*changes.own).word);
  }

  // Each mark has a shape of its own, so that none depends on colour.
  void paintIcons() const {
    if (has(Failed)) {
      icon(rect_.topLeft(), Symbol::Cross, theme_.failure, iconRadius + 1);
    } else if (has(Current)) {
      icon(rect_.topLeft(), Symbol::Right, theme_.accent);
    } else if (has(Warned)) {
      icon(rect_.topLeft(), Symbol::Bang, brush_.colours.cause);
    } else if (has(Done)) {
      icon(rect_.topLeft() + QPointF(1, 1), Symbol::Tick, theme_.success, 6);
    }
    // The badge is on the left, since the shape of the edge that arrives is written on the right.
    const double badgeEnd = has(Failed | Current | Warned) ? rect_.left() - iconRadius - 3
                                                           : std::min(rect_.left() + 64, rect_.center().x() - 28);
    brush_.badge(index_, {badgeEnd, rect_.top() - 5});
    if (has(Breakpoint)) icon(rect_.bottomLeft(), Symbol::Minus, theme_.text, 6.5);
    QPointF corner = rect_.topRight() + QPointF(22, -5);
    if (has(Cause) && !has(Failed)) corner.setX(brush_.chip(corner, "cause", brush_.colours.cause, theme_.surface) - 3);
    if (const auto changes = brush_.overlay.changes.find(index_); changes != brush_.overlay.changes.end()) {
      paintChanges(changes->second, corner);
    }
  }

  const Brush& brush_;
  const Theme& theme_;
  int index_;
  const layout::Box& box_;
  uint16_t flags_;
  QRectF rect_;
  double radius_;
  bool isReadable_;
  Colours::Card colours_;
};

}  // namespace

void paintCards(const Brush& brush) {
  for (const auto& entry : brush.placement.cardIndex.find(brush.area.grown(overhang))) {
    CardPainter(brush, entry.item).paint();
  }
}

}  // namespace onnxscope::canvas

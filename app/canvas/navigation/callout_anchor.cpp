#include "app/canvas/navigation/callout_anchor.h"

#include <QEvent>

namespace onnxscope::canvas {
namespace {

constexpr int margin = 10;
constexpr int gap = 22;
constexpr int usualWidth = 400;
constexpr int narrowest = 300;
constexpr double zoomBesideCallout = 0.85;  // The callout gets narrower before the graph gets smaller than this.
constexpr double neighbourhood = 90;

}  // namespace

CalloutAnchor::CalloutAnchor(Canvas& canvas) : canvas_(canvas) {
  for (const auto signal : {&Canvas::sceneChanged, &Canvas::cameraChanged, &Canvas::overlayChanged}) {
    connect(&canvas, signal, this, &CalloutAnchor::place);
  }
}

void CalloutAnchor::set(QWidget* callout, Selection target) {
  if (callout_ && callout_ != callout) {
    callout_->hide();
    callout_->deleteLater();
  }
  callout_ = callout;
  target_ = target;
  if (callout_) {
    callout_->setParent(&canvas_);
    callout_->setAttribute(Qt::WA_NoMousePropagation);
    callout_->setCursor(Qt::ArrowCursor);
    callout_->installEventFilter(this);
    callout_->ensurePolished();
  }
  place();
}

bool CalloutAnchor::eventFilter(QObject* watched, QEvent* event) {
  if (watched == callout_ && event->type() == QEvent::LayoutRequest) place();
  return false;
}

layout::Rect CalloutAnchor::targetWithLabels() const {
  const layout::Scene& scene = *canvas_.scene();
  const int box = scene.boxOf(target_);
  const auto& inputs = scene.diagram.boxes[box].inputs;
  const layout::Rect card = *scene.rectOf(target_);
  layout::Rect clear = card;
  for (const auto& entry : scene.placement->tagIndex.find(card.grown(neighbourhood))) {
    const layout::Tag& tag = scene.placement->tags[entry.item];
    const auto isInput = [&](int link) { return scene.diagram.links[link].outlet == tag.outlet; };
    if (tag.box == box || std::any_of(inputs.begin(), inputs.end(), isInput)) clear = clear.united(tag.rect);
  }
  return clear;
}

QSize CalloutAnchor::calloutSize() const {
  const double kept = target_ == Selection{} ? 0 : targetWithLabels().width() * zoomBesideCallout;
  const int beside = std::max(narrowest, canvas_.width() - qRound(kept) - gap - 2 * margin);
  const int wanted = std::clamp(usualWidth, callout_->minimumWidth(), callout_->maximumWidth());
  const int width = std::max(callout_->minimumWidth(), std::min({wanted, beside, canvas_.width() - 2 * margin}));
  const int height =
      callout_->heightForWidth(width) > 0 ? callout_->heightForWidth(width) : callout_->sizeHint().height();
  return {width, std::max(callout_->minimumHeight(), std::min(height, canvas_.height() - 2 * margin))};
}

// The side on which it hides fewer cards.
bool CalloutAnchor::prefersRight() const {
  const layout::Rect clear = targetWithLabels();
  const auto hidden = [&](double left) {
    const layout::Rect area{left, clear.top - neighbourhood, left + usualWidth, clear.bottom + neighbourhood};
    return canvas_.scene()->placement->cardIndex.find(area).size();
  };
  return hidden(clear.right + gap) <= hidden(clear.left - gap - usualWidth) + 1;
}

std::optional<Camera> CalloutAnchor::cameraOn(Selection target, double zoom) const {
  const layout::Scene& scene = *canvas_.scene();
  if (!callout_ || scene.boxOf(target_) < 0 || scene.boxOf(target_) != scene.boxOf(target)) return {};
  const layout::Rect card = *scene.rectOf(target_);
  const layout::Rect clear = targetWithLabels();
  const QSizeF size = calloutSize();
  if (scene.placement->horizontal && card.height() * zoom + 2 * gap + size.height() + 2 * margin < canvas_.height()) {
    return Camera{qt(card.centre()) + QPointF(0, (size.height() + gap) / 2 / zoom), zoom};
  }
  // The card and its labels fit beside it as long as they can still be read.
  const double room = canvas_.width() - size.width() - gap - 2 * margin - 2;
  zoom = std::clamp(room / clear.width(), std::min(zoom, readingZoom), zoom);
  const double side = prefersRight() ? 1 : -1;
  const double spare = std::max(0.0, (room / zoom - card.width()) / 2);
  const double x = std::clamp(clear.centre().x, card.centre().x - spare, card.centre().x + spare);
  return Camera{{x + side * (size.width() + gap) / 2 / zoom, card.centre().y}, zoom};
}

// The first place that lies within the view, or else the one that hides the least of the card.
QRect CalloutAnchor::position(const QRectF& card, const QRectF& clear) const {
  const QSizeF size = calloutSize();
  const QRectF view = QRectF(canvas_.rect()).adjusted(margin, margin, -margin, -margin);
  const double top = card.center().y() - std::min(size.height() / 2, 72.0);
  const double left = card.center().x() - size.width() / 2;
  QList<QPointF> corners{{clear.right() + gap, top}, {clear.left() - gap - size.width(), top}};
  if (!prefersRight()) corners.swapItemsAt(0, 1);
  const QList<QPointF> stacked{{left, clear.bottom() + gap}, {left, clear.top() - gap - size.height()}};
  corners = canvas_.scene()->placement->horizontal ? stacked + corners : corners + stacked;

  const auto hiddenOf = [](const QRectF& part, const QRectF& cover) {
    return (part & cover).width() * (part & cover).height();
  };
  QRectF best;
  double least = INFINITY;
  for (const QPointF corner : corners) {
    const QRectF rect(QPointF(std::max(view.left(), std::min(corner.x(), view.right() - size.width())),
                              std::max(view.top(), std::min(corner.y(), view.bottom() - size.height()))),
                      size);
    const double hidden =
        1000 * hiddenOf(card.adjusted(-margin, -margin, margin, margin), rect) + hiddenOf(clear, rect);
    if (hidden < least) best = rect;
    least = std::min(least, hidden);
  }
  return best.toRect();
}

// It goes straight to the callout, unless that would strike through another card. Then it slants up from the corner.
QLineF CalloutAnchor::pointerFrom(const QRectF& card) const {
  const auto nearest = [](const QRectF& rect, QPointF point) {
    return QPointF(std::clamp(point.x(), rect.left(), rect.right()), std::clamp(point.y(), rect.top(), rect.bottom()));
  };
  const auto towards = [&](QPointF aim) {
    // It ends under the callout, whose card may have a margin for its shadow.
    const QPointF end = nearest(QRectF(callout_->geometry()).adjusted(12, 12, -12, -12).normalized(), aim);
    return QLineF(nearest(card, end), end);
  };
  const QLineF straight = towards(card.center());
  const layout::Rect span = canvas_.toScene(QRectF(straight.p1(), straight.p2()));
  const auto crossed = canvas_.scene()->placement->cardIndex.find(span);
  const int own = canvas_.scene()->boxOf(target_);
  const bool isClear = std::ranges::all_of(crossed, [own](const auto& entry) { return entry.item == own; });
  return isClear ? straight : towards({card.center().x(), card.top() - 2 * gap});
}

void CalloutAnchor::place() {
  // A callout about the whole model has no target, and stands in the corner.
  if (callout_ && target_ == Selection{}) {
    const QSize size = calloutSize();
    callout_->setGeometry({{canvas_.width() - size.width() - margin, margin}, size});
    callout_->show();
    return canvas_.setPointer(callout_->geometry(), {}, {});
  }
  const auto target = callout_ && canvas_.scene() ? canvas_.scene()->rectOf(target_) : std::nullopt;
  if (!target || !target->touches(canvas_.visibleArea())) {
    if (callout_) callout_->hide();
    return canvas_.setPointer({}, {}, {});
  }
  const QRectF card = canvas_.toView(*target);
  callout_->setGeometry(position(card, canvas_.toView(targetWithLabels())));
  callout_->show();

  const uint16_t flags = canvas_.overlay().boxes[canvas_.scene()->boxOf(target_)];
  const QColor colour = signalColour(canvas_.colours(), flags & (Failed | Warned));
  canvas_.setPointer(callout_->geometry(), pointerFrom(card),
                     colour.isValid() ? colour : canvas_.colours().theme.accent);
}

}  // namespace onnxscope::canvas

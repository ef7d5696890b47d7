#include <QIconEngine>
#include <QPainter>
#include <QPixmapCache>
#include <QSvgRenderer>

#include "app/style/theme.h"

namespace onnxscope {
namespace {

// Paints an SVG's outline in whatever colour the theme has at that moment.
class ThemedIcon : public QIconEngine {
 public:
  ThemedIcon(QString name, QColor Theme::* colour) : name_(std::move(name)), colour_(colour) {}

  QIconEngine* clone() const override { return new ThemedIcon(name_, colour_); }

  void paint(QPainter* painter, const QRect& rect, QIcon::Mode mode, QIcon::State state) override {
    painter->drawPixmap(rect, pixmap(rect.size() * painter->device()->devicePixelRatioF(), mode, state));
  }

  QPixmap pixmap(const QSize& size, QIcon::Mode mode, QIcon::State) override {
    const Theme& theme = currentTheme();
    const QColor colour = mode == QIcon::Disabled ? theme.tint(theme.text, 0.35) : theme.*colour_;
    const QString key = QString("icon %1 %2 %3x%4").arg(name_, colour.name()).arg(size.width()).arg(size.height());
    QPixmap result;
    if (QPixmapCache::find(key, &result)) return result;
    result = QPixmap(size);
    result.fill(Qt::transparent);
    QPainter painter(&result);
    QSvgRenderer renderer(":/icons/" + name_ + ".svg");
    renderer.setAspectRatioMode(Qt::KeepAspectRatio);
    renderer.render(&painter);
    painter.setCompositionMode(QPainter::CompositionMode_SourceIn);
    painter.fillRect(result.rect(), colour);
    painter.end();
    QPixmapCache::insert(key, result);
    return result;
  }

 private:
  QString name_;
  QColor Theme::* colour_;
};

}  // namespace

QIcon icon(const QString& name, QColor Theme::* colour) { return QIcon(new ThemedIcon(name, colour)); }

}  // namespace onnxscope

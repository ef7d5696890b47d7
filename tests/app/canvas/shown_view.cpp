#include "tests/app/canvas/shown_view.h"

#include <QAction>
#include <QApplication>
#include <QWheelEvent>

#include "app/style/actions.h"
#include "core/shapes/infer.h"
#include "tests/support/models.h"
#include "tests/support/test.h"

namespace onnxscope {

ShownView::ShownView(const ModelPtr& first, QSize size) : canvas(*view.findChild<canvas::Canvas*>()) {
  QObject::connect(&view, &GraphView::selectionChanged, [this](Selection selection) { chosen.push_back(selection); });
  view.resize(size);
  view.show();
  view.activateWindow();
  QVERIFY(QTest::qWaitForWindowActive(&view));
  view.setFocus();
  show(first, false);
}

void ShownView::show(const ModelPtr& next, bool keepView) {
  model = next;
  view.showModel(model, inferShapes(*model).value(), keepView);
  settle();
}

void ShownView::settle() const {
  QVERIFY(QTest::qWaitFor([&] { return !view.isBusy(); }, 60'000));
  QApplication::processEvents();
}

Selection ShownView::node(std::string_view name) const { return {.node = nodeNamed(*model, name)}; }

int ShownView::boxTitled(std::string_view title) const {
  for (int box = 1; box < std::ssize(scene().diagram.boxes); ++box) {
    if (scene().diagram.boxes[box].title == title) return box;
  }
  throw std::runtime_error("no box is titled " + std::string(title));
}

QAction* ShownView::action(const QString& id) const {
  if (QAction* action = findAction(view, id)) return action;
  throw std::runtime_error("there is no action " + id.toStdString());
}

bool ShownView::hasCard(std::string_view nodeName) const {
  const int box = scene().boxOf(node(nodeName));
  return box >= 0 && scene().diagram.boxes[box].node == node(nodeName).node;
}

void ShownView::reveal(Selection target) {
  view.reveal(target);
  settle();
}

void ShownView::click(QPointF point) {
  QTest::mouseClick(&canvas, Qt::LeftButton, {}, point.toPoint());
  settle();
}

void ShownView::doubleClick(QPointF point) {
  QTest::mouseClick(&canvas, Qt::LeftButton, {}, point.toPoint());
  QTest::mouseDClick(&canvas, Qt::LeftButton, {}, point.toPoint());
  settle();
}

void ShownView::press(Qt::Key key, Qt::KeyboardModifiers modifiers) const {
  QTest::keyClick(QApplication::focusWidget(), key, modifiers);
  settle();
}

void ShownView::turnWheel(QPointF point, int notches, Qt::KeyboardModifiers modifiers) {
  QWheelEvent wheel(point, point, {}, {0, 120 * notches}, Qt::NoButton, modifiers, Qt::NoScrollPhase, false);
  QApplication::sendEvent(&canvas, &wheel);
}

int ShownView::pixelsOf(const QColor& colour, const QRectF& around) const {
  const QImage image = canvas.grab(around.adjusted(-10, -10, 10, 10).toRect()).toImage();
  int count = 0;
  for (int y = 0; y < image.height(); ++y) {
    for (int x = 0; x < image.width(); ++x) count += image.pixel(x, y) == colour.rgb() ? 1 : 0;
  }
  return count;
}

}  // namespace onnxscope

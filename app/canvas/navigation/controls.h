#pragma once

#include "app/canvas/navigation/navigator.h"

class QKeyEvent;

namespace onnxscope::canvas {

// What clicks and keys on the canvas mean.
class Controls : public QObject {
  Q_OBJECT

 public:
  explicit Controls(Navigator& navigator);

  void goToProducer() { follow(true); }
  void goToConsumer() { follow(false); }
  // Opens or closes the selected module, or enters the selected node. False if there is nothing to open.
  bool openSelection();
  void collapseAroundSelection();
  void toggleFoldsOfSelection();
  // In the stack around the selection, or else the one in view.
  void stepLayer(int direction);

 signals:
  void activated(onnxscope::Selection selection);
  void menuRequested(QPoint globalPosition);

 protected:
  bool eventFilter(QObject* watched, QEvent* event) override;

 private:
  const layout::Scene& scene() const { return *canvas_.scene(); }
  // -1 if there is none, or no scene.
  int focusedBox() const;
  Focus focusAt(const layout::Hit& hit) const;
  void click(const layout::Hit& hit, bool adds);
  void pressButton(const layout::Hit& hit);
  void selectWithin(const layout::Rect& area);
  std::vector<Focus> allIn(int box) const;
  int pickerInUse() const;
  void doubleClick(const layout::Hit& hit);
  void pressRow(int box, int row);
  void jump(const layout::Tag& stub);
  bool pressKey(const QKeyEvent& key);
  void pressArrow(QPoint direction);
  void follow(bool upstream);
  void stepSideways(int direction);
  void goTo(int box);

  Navigator& navigator_;
  Canvas& canvas_;
  std::vector<int> choices_;  // The boxes that the last step could have gone to.
};

}  // namespace onnxscope::canvas

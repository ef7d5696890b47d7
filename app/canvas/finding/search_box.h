#pragma once

#include "app/canvas/finding/floating.h"
#include "app/canvas/navigation/navigator.h"

class QLabel;
class QLineEdit;
class QListView;

namespace onnxscope::canvas {

class HitList;

// Marks what matches as the user types, and goes to a match on Enter or a click.
class SearchBox : public Floating {
 public:
  explicit SearchBox(Navigator& navigator);

  void open();

 protected:
  bool eventFilter(QObject* watched, QEvent* event) override;

 private:
  void dismiss();
  void search();
  void step(int direction);
  void goTo(int row);
  void fit();

  Navigator& navigator_;
  layout::StructurePtr searched_;
  HitList* hits_;
  QLineEdit* query_;
  QLabel* count_;
  QListView* list_;
};

}  // namespace onnxscope::canvas

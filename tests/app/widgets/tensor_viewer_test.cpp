#include "app/widgets/tensor_viewer.h"

#include <QAbstractItemModelTester>
#include <QAction>
#include <QApplication>
#include <QClipboard>
#include <QFileDialog>
#include <QLabel>
#include <QLineEdit>
#include <QSpinBox>
#include <QTabBar>
#include <QTableView>

#include <cmath>

#include "app/style/actions.h"
#include "app/widgets/plot.h"
#include "app/widgets/viewer/picture.h"
#include "core/tensor/npy.h"
#include "tests/support/scratch.h"
#include "tests/support/test.h"

using namespace onnxscope;

namespace {

constexpr int patience = 60'000;

Tensor counting(const Dims& dims) {
  Tensor tensor = *Tensor::allocate(ElementType::Float32, dims);
  for (int64_t i = 0; i < tensor.count(); ++i) tensor.mutableAs<float>()[i] = static_cast<float>(i);
  return tensor;
}

class ShownViewer : public TensorViewer {
 public:
  explicit ShownViewer(const Datum& datum) {
    resize(900, 300);
    show();
    setDatum("x", datum);
    QApplication::processEvents();
  }

  // The visible one; null if there is none.
  template <class Widget>
  Widget* named(const QString& name) const {
    for (QWidget* widget : findChildren<QWidget*>()) {
      if (widget->accessibleName() == name && widget->isVisible() && dynamic_cast<Widget*>(widget))
        return static_cast<Widget*>(widget);
    }
    return nullptr;
  }

  QTableView& table() const { return *findChild<QTableView*>(); }
  QString cell(int row, int column) const { return table().model()->index(row, column).data().toString(); }
  QString currentCell() const { return table().currentIndex().data(Qt::ToolTipRole).toString(); }
  QString figure(const QString& name) const { return named<QLabel>(name)->text(); }

  void trigger(const QString& id) const {
    QAction* action = findAction(*this, id);
    QVERIFY2(action != nullptr, qPrintable(id));
    action->trigger();
    QApplication::processEvents();
  }

  QStringList tabs() const {
    QStringList titles;
    const auto* bar = findChild<QTabBar*>();
    for (int tab = 0; tab < bar->count(); ++tab) {
      if (bar->isVisible() && bar->isTabVisible(tab)) titles << bar->tabText(tab);
    }
    return titles;
  }

  void clickTab(const QString& title) const {
    auto* bar = findChild<QTabBar*>();
    for (int tab = 0; tab < bar->count(); ++tab) {
      if (bar->tabText(tab) == title) QTest::mouseClick(bar, Qt::LeftButton, {}, bar->tabRect(tab).center());
    }
    QApplication::processEvents();
  }
};

}  // namespace

class TensorViewerTest : public QObject {
  Q_OBJECT

 private slots:
  void countsWhatIsNotFiniteAndFindsIt() {
    const ShownViewer viewer(Tensor::of<float>({2, 1, 3}, {1, 2, 3, 6, NAN, -INFINITY}));
    QCOMPARE(viewer.figure("mean"), "3");
    QCOMPARE(viewer.figure("NaN"), "1");
    QCOMPARE(viewer.figure("Inf"), "1");
    viewer.trigger("tensor.non-finite");
    QVERIFY(viewer.currentCell().contains("[1, 0, 1] = nan"));
  }

  void slicesOnAnyAxis() {
    const ShownViewer viewer(counting({2, 3, 4}));
    const QAbstractItemModelTester tester(viewer.table().model());
    QCOMPARE(viewer.cell(1, 2), "6");
    QTest::keyClick(viewer.named<QSpinBox>("Index on axis 0"), Qt::Key_Up);
    QCOMPARE(viewer.cell(1, 2), "18");
    viewer.trigger("tensor.rows-0");
    QTest::keyClick(viewer.named<QSpinBox>("Index on axis 1"), Qt::Key_Up);
    QCOMPARE(viewer.table().model()->rowCount(), 2);
    QCOMPARE(viewer.cell(0, 3), "7");
    viewer.trigger("tensor.columns-0");
    QCOMPARE(viewer.cell(3, 1), "19");
  }

  void keepsItsPlaceForTheNextTensorOfTheSameShape() {
    ShownViewer viewer(*Tensor::zeros(ElementType::Float32, {2, 3, 4}));
    viewer.named<QSpinBox>("Index on axis 0")->setValue(1);
    viewer.setDatum("y", counting({2, 3, 4}));
    QCOMPARE(viewer.cell(0, 0), "12");
  }

  void showsAHundredMillionElementsBeforeItHasMeasuredThem() {
    Tensor tensor = *Tensor::zeros(ElementType::UInt8, {100'000'000});
    tensor.mutableAs<uint8_t>()[87'654'321] = 9;
    ShownViewer viewer({});
    viewer.setDatum("x", tensor);
    QCOMPARE(viewer.figure("max"), "…");
    QCOMPARE(viewer.cell(0, 0), "0");
    QTRY_COMPARE_WITH_TIMEOUT(viewer.figure("max"), "9", patience);
    viewer.trigger("tensor.maximum");
    QTRY_VERIFY_WITH_TIMEOUT(viewer.currentCell().contains("[87654321] = 9"), patience);
    QCOMPARE(viewer.named<QSpinBox>("Page of axis 0")->value(), 876);
  }

  void theNewestTensorWins() {
    ShownViewer viewer(counting({1'000'000}));
    viewer.setDatum("y", counting({900'000}));
    viewer.setDatum("z", counting({800'000}));
    QTRY_VERIFY_WITH_TIMEOUT(viewer.figure("max") != "…", patience);
    QCOMPARE(viewer.figure("max"), "799999");
  }

  void offersOnlyTheViewsThatFit() {
    QCOMPARE(ShownViewer(counting({1, 3, 8, 8})).tabs(),
             (QStringList{"Table", "Histogram", "Line", "Heat map", "Image"}));
    QCOMPARE(ShownViewer(counting({1, 32, 64})).tabs(), (QStringList{"Table", "Histogram", "Line", "Heat map"}));
    QCOMPARE(ShownViewer(counting({1, 9})).tabs(), (QStringList{"Table", "Histogram", "Line"}));
    QCOMPARE(ShownViewer(Tensor::ofStrings({2}, {"a", "b"})).tabs(), QStringList());
  }

  void aClickOnAPlotSelectsTheElement() {
    for (const QString view : {"Line", "Heat map"}) {
      const ShownViewer viewer(counting({3, 3}));
      viewer.clickTab(view);
      QWidget* canvas = viewer.named<Plot>(view)->findChild<QWidget*>();
      canvas->grab();
      QTest::mouseClick(canvas, Qt::LeftButton);
      QVERIFY2(viewer.table().isVisible() && viewer.currentCell().contains("[1, 1] = 4"),
               qPrintable(viewer.currentCell()));
    }
  }

  void drawsEveryViewOfOddValues() {
    for (const double value : {0.0, 1e308, 5e-324, std::nan(""), HUGE_VAL}) {
      std::vector<double> values(3 * 8 * 8, value);
      values[0] = -value;
      const ShownViewer viewer(Tensor::of({3, 8, 8}, values));
      for (const QString& view : viewer.tabs().mid(1)) {
        viewer.clickTab(view);
        QCOMPARE(viewer.named<QWidget>(view) != nullptr, view != "Histogram" || std::isfinite(value));
      }
    }
  }

  void showsAnImageInEitherLayout() {
    for (const auto& [dims, green] : {std::pair(Dims{1, 3, 8, 9}, 72 + 9 + 2), {Dims{8, 9, 3}, (9 + 2) * 3 + 1}}) {
      Tensor tensor = *Tensor::zeros(ElementType::Float32, dims);
      tensor.mutableAs<float>()[green] = 1;
      const ShownViewer viewer(tensor);
      viewer.clickTab("Image");
      QCOMPARE(viewer.named<Picture>("Image")->image().size(), QSize(9, 8));
      QCOMPARE(viewer.named<Picture>("Image")->image().pixel(2, 1), qRgb(0, 255, 0));
    }
  }

  void showsSequencesMapsAndEmptyTensors() {
    const Datum map(Datum::Kind::Map, {Tensor::ofStrings({2}, {"cat", "dog"}), Tensor::of<float>({2}, {0.25, 0.75})});
    const ShownViewer viewer(Datum(Datum::Kind::Sequence, {counting({0, 3}), map}));
    QVERIFY(!viewer.table().isVisible());
    viewer.named<QSpinBox>("Item of the sequence")->setValue(1);
    QCOMPARE(viewer.table().model()->headerData(1, Qt::Vertical).toString(), "dog");
    QCOMPARE(viewer.cell(1, 0), "0.75");
  }

  void copiesTheSelectionAtFullPrecision() {
    const ShownViewer viewer(Tensor::of<float>({2, 2}, {1, 2, 0.12345678F, 4}));
    viewer.table().selectRow(1);
    viewer.trigger("tensor.copy");
    QCOMPARE(QApplication::clipboard()->text(), "0.12345678\t4.0\n");
  }

  void savesAsNpyAndCsv() {
    const Scratch scratch;
    const Tensor tensor = Tensor::of<int32_t>({2, 2}, {1, 2, 3, 4});
    for (const char* format : {"npy", "csv"}) {
      const ShownViewer viewer(tensor);
      viewer.trigger(QString("tensor.save-") + format);
      auto* name = viewer.findChild<QFileDialog*>()->findChild<QLineEdit*>("fileNameEdit");
      name->setText(scratch.path("out").c_str());
      QTest::keyClick(name, Qt::Key_Return);
      QApplication::processEvents();
    }
    QVERIFY(readNpy(scratch.path("out.npy")) == tensor);
    QCOMPARE(scratch.read("out.csv"), "1,2\n3,4\n");
  }
};

REGISTER_TEST(TensorViewerTest)
#include "tensor_viewer_test.moc"

#include <QApplication>
#include <QClipboard>
#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>
#include <QTableView>

#include "app/panels/inputs/feed_actions.h"
#include "app/style/actions.h"
#include "app/widgets/feeds/image_dialog.h"
#include "app/widgets/feeds/values_dialog.h"
#include "core/tensor/npy.h"
#include "tests/app/window/window_fixture.h"
#include "tests/support/models.h"
#include "tests/support/test.h"

using namespace onnxscope;

class FeedingFixture : public WindowFixture {
 public:
  explicit FeedingFixture(const std::string& inputs = "float[N,2] x") {
    openText("g (" + inputs + ") => (float[] y) { y = Identity(x) }");
  }

  Tensor fed(const std::string& name = "x") const { return document.feedPlan().given.at(name).tensor; }

  Tensor output(const std::string& name = "y") {
    trigger("run.whole");
    return document.lastRun()->result.outputs.at(name).tensor;
  }

  void chooseForInput(const QString& id) {
    QMenu menu;
    fillFeedMenu(menu, document, valueNamed(*document.model(), "x"), &window);
    QAction* action = findAction(menu, id);
    if (action == nullptr || !action->isEnabled()) throw std::runtime_error("the menu lacks " + id.toStdString());
    action->trigger();
    settle();
  }

  void paste(const QString& text) const {
    QApplication::clipboard()->setText(text);
    QTest::keySequence(find<ValuesDialog>()->findChild<QTableView*>(), QKeySequence::Paste);
  }
};

class FeedingTest : public QObject {
  Q_OBJECT

 private slots:
  void reportsAnArrayThatIsNoInputUntilItIsLeftOut() {
    FeedingFixture fixture;
    fixture.drop({fixture.scratch.write("a.json", R"({"x": [[1, 2]], "labels": [1]})").c_str()});
    QVERIFY(fixture.output() == Tensor::of<float>({1, 2}, {1, 2}));
    QCOMPARE(fixture.document.diagnostics().at(0).code, "unknown-feed");
    fixture.click("Leave out what is no input");
    fixture.settle();
    QVERIFY(!hasError(fixture.document.diagnostics()));
    QCOMPARE(fixture.document.feedPlan().given.size(), 1);
  }

  void loadsFeedsFromTheMenuAndByADrop() {
    FeedingFixture fixture;
    fixture.trigger("feeds.load");
    fixture.chooseFile(fixture.scratch.write("a.json", "[[1, 2]]").c_str());
    QVERIFY(fixture.output() == Tensor::of<float>({1, 2}, {1, 2}));
    fixture.drop({fixture.scratch.write("b.csv", "3;4\n5;6\n").c_str()});
    QVERIFY(fixture.fed() == Tensor::of<float>({2, 2}, {3, 4, 5, 6}));
    fixture.trigger("feeds.clear");
    QVERIFY(fixture.document.feedPlan().given.empty());
  }

  void aFeedThatMatchesNoInputChangesNothing() {
    FeedingFixture fixture;
    fixture.drop({fixture.scratch.write("a.json", "[[1, 2]]").c_str()});
    fixture.drop({fixture.scratch.write("b.json", "{\"other\": 1}").c_str()});
    QVERIFY2(fixture.notice().contains("it holds other, and the model takes x"), qPrintable(fixture.notice()));
    QCOMPARE(fixture.fed().count(), 2);
  }

  void savesTheGeneratedFeedsThatARunGets() {
    FeedingFixture fixture;
    const Tensor first = fixture.output();
    fixture.trigger("feeds.seed");
    fixture.click("Generate");
    fixture.trigger("feeds.save");
    fixture.chooseFile(fixture.scratch.path("saved").c_str());
    fixture.waitUntil([&] { return fixture.notice().contains("Saved 1 feed"); });
    const Tensor saved = readNpz(fixture.scratch.path("saved.npz"))->at("x").tensor;
    QVERIFY(saved == fixture.output());
    QVERIFY(saved != first);
  }

  void generatesAsAskedInTheShapeThatWasFed() {
    FeedingFixture fixture;
    fixture.drop({fixture.scratch.write("a.json", "[[9, 9]]").c_str()});
    fixture.chooseForInput("input.fill-range");
    QVERIFY(fixture.output() == Tensor::of<float>({1, 2}, {0, 1}));
    fixture.chooseForInput("input.clear");
    QVERIFY(fixture.document.feedPlan() == FeedPlan());
  }

  void adaptsAFeedThatDoesNotFit() {
    FeedingFixture fixture;
    VERIFY_OK(writeNpy(fixture.scratch.path("a.npy"), Tensor::of<double>({2}, {1, 2})));
    fixture.drop({fixture.scratch.path("a.npy").c_str()});
    fixture.chooseForInput("input.adapt");
    QVERIFY(fixture.output() == Tensor::of<float>({1, 2}, {1, 2}));
  }

  void feedsOutputsBack() {
    WindowFixture fixture;
    fixture.openText(
        "g (float[P] past, float[1] token) => (float[T] present) { present = Concat<axis = 0>(past, token) }");
    fixture.trigger("run.whole");
    const int64_t length = fixture.document.lastRun()->result.outputs.at("present").tensor.count();
    fixture.trigger("run.decode-step");
    QCOMPARE(fixture.document.lastRun()->result.outputs.at("present").tensor.count(), length + 1);
  }

  void aDroppedImageIsFedAsTheDialogSays() {
    FeedingFixture fixture("float[N,3,4,4] x");
    QImage image(16, 8, QImage::Format_RGB32);
    image.fill(Qt::red);
    QVERIFY(image.save(fixture.scratch.path("red.png").c_str()));
    fixture.drop({fixture.scratch.path("red.png").c_str()});
    QTest::keyClicks(fixture.find<QComboBox>("Channels"), "BGR");
    QTest::keyClick(fixture.find<QComboBox>("Range"), Qt::Key_Down);
    QVERIFY(WindowFixture::textOf(fixture.find<ImageDialog>()).contains("float32 [1, 3, 4, 4], from 0 to 255"));
    fixture.click("Feed");
    QCOMPARE(fixture.fed().number(0), 0.0);
    QCOMPARE(fixture.fed().number(47), 255.0);
  }

  void valuesAreTypedAndPasted() {
    FeedingFixture fixture;
    fixture.chooseForInput("input.type");
    fixture.paste("1\t2\n3\t4\n5\t6\n");
    auto* table = fixture.find<ValuesDialog>()->findChild<QTableView*>();
    table->setCurrentIndex(table->model()->index(1, 0));
    fixture.paste("[7, 8]");
    fixture.paste("1,2,3");
    QVERIFY(fixture.find<QLabel>("What will be fed")->text().contains("do not fit"));

    QTest::keyClick(table, Qt::Key_9);
    QTest::keyClick(table->findChild<QLineEdit*>(), Qt::Key_Return);
    QApplication::processEvents();
    auto* shape = fixture.find<QLineEdit>("Shape");
    shape->setText("4x2");
    QTest::keyClick(shape, Qt::Key_Return);
    fixture.click("Feed");
    QVERIFY(fixture.fed() == Tensor::of<float>({4, 2}, {1, 2, 9, 8, 5, 6, 0, 0}));
  }

  void cancellingTheTableLeavesTheFeed() {
    FeedingFixture fixture;
    fixture.drop({fixture.scratch.write("a.json", "[[1, 2]]").c_str()});
    fixture.chooseForInput("input.type");
    fixture.paste("5");
    fixture.click("Cancel");
    QVERIFY(fixture.fed() == Tensor::of<float>({1, 2}, {1, 2}));
  }
};

REGISTER_TEST(FeedingTest)
#include "feeding_test.moc"

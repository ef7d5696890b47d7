#include "app/cli/feed_options.h"

#include <QImage>

#include "core/shapes/infer.h"
#include "core/tensor/npy.h"
#include "tests/support/models.h"
#include "tests/support/scratch.h"
#include "tests/support/test.h"

using namespace onnxscope;

namespace {

Result<FeedPlan> planOf(const Options& options) {
  const ModelPtr model = modelFromText("g (float[N,3,H,W] image, float[N] \"a=b\") => (float[] y) { y = Relu(image) }");
  return feedPlanOf(options, *model, **inferShapes(*model));
}

}  // namespace

class FeedOptionsTest : public QObject {
  Q_OBJECT

  Scratch scratch_;

 private slots:
  void anyFeedStopsGeneratingUnlessAsked() {
    const std::string feed = "a=b=" + scratch_.write("k=v.csv", "1\n2\n");
    QVERIFY(planOf({})->generateMissing);
    QVERIFY(!planOf({.feeds = {feed}})->generateMissing);
    QVERIFY(planOf({.feeds = {feed}, .generate = true})->generateMissing);
    QVERIFY(planOf({.feeds = {feed}})->given == (NamedData{{"a=b", Tensor::of<float>({2}, {1, 2})}}));
  }

  void castsOnlyWhenAsked() {
    const std::string file = scratch_.path("feeds.npz");
    VERIFY_OK(writeNpz(file, {{"a=b", Tensor::of<double>({1}, {1})}}));
    QCOMPARE(planOf({.feeds = {file}})->given.at("a=b").tensor.type(), ElementType::Float64);
    QCOMPARE(planOf({.feeds = {file}, .cast = true})->given.at("a=b").tensor.type(), ElementType::Float32);
  }

  void anImageGoesToTheInputThatIsShapedLikeOne() {
    QImage image(8, 8, QImage::Format_RGB32);
    image.fill(Qt::white);
    QVERIFY(image.save(scratch_.path("white.PNG").c_str()));
    const auto plan = planOf({.feeds = {scratch_.path("white.PNG")}, .image = {"size=1x1", "mean=1,2,3"}});
    VERIFY_OK(plan);
    QVERIFY(plan->given.at("image") == Tensor::of<float>({1, 3, 1, 1}, {0, -1, -2}));
    VERIFY_FAILS(planOf({.feeds = {scratch_.path("white.PNG")}, .image = {"colour=red"}}),
                 "--image colour=red: the keys are");
  }

  void readsSizesAndShapes() {
    const auto plan = planOf({.dims = {"N=0"}, .shapes = {"image=1x3x8x9"}});
    QVERIFY(plan->sizes == (Sizes{{"N", 0}}));
    QCOMPARE(plan->shapes.at("image"), (Dims{1, 3, 8, 9}));
  }

  void namesWhatIsWrongWithAnOption() {
    VERIFY_FAILS(planOf({.feeds = {"other=x.npy"}}), "no input named other; the model takes image and a=b");
    VERIFY_FAILS(planOf({.dims = {"batch=2"}}), "the model has N, H and W");
    VERIFY_FAILS(planOf({.dims = {"N=-1"}}), "from 0 up");
    VERIFY_FAILS(planOf({.shapes = {"image=1xN"}}), "1x32x64");
    VERIFY_FAILS(planOf({.feeds = {"a=b=" + scratch_.write("two.csv", "1\n2\n")}, .dims = {"N=3"}}), "was fed as 2");
  }
};

REGISTER_TEST(FeedOptionsTest)
#include "feed_options_test.moc"

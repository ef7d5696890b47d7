#include <QImage>

#include "app/widgets/feeds/image_feed.h"
#include "tests/support/models.h"
#include "tests/support/scratch.h"
#include "tests/support/test.h"

using namespace onnxscope;

namespace {

using Settings = std::vector<std::pair<const char*, const char*>>;

// Two pixels side by side, the second transparent.
Result<Tensor> fed(const std::string& type, const Settings& settings = {}, const std::string& header = {}) {
  QImage image(2, 1, QImage::Format_ARGB32);
  image.setPixel(0, 0, qRgb(255, 51, 0));
  image.setPixel(1, 0, qRgba(0, 102, 255, 0));
  const ModelPtr model = modelFromText(header + "g (" + type + " x) => (float[] y) { y = Identity(x) }");
  ImageOptions options = defaultImageOptions(*model, model->feedInputs()[0]);
  for (const auto& [key, value] : settings) {
    if (const auto set = setImageOption(options, key, value); !set) return fail(set.error());
  }
  return imageTensor(image, options, *model, model->feedInputs()[0]);
}

}  // namespace

class ImagesTest : public QObject {
  Q_OBJECT

 private slots:
  void theInputDecidesLayoutAndRange() {
    QVERIFY(fed("float[N,3,H,W]") == Tensor::of<float>({1, 3, 1, 2}, {1, 0, 0.2F, 0.4F, 0, 1}));
    QVERIFY(fed("uint8[N,H,W,3]") == Tensor::of<uint8_t>({1, 1, 2, 3}, {255, 51, 0, 0, 102, 255}));
    QVERIFY(fed("uint8[H,W]") == Tensor::of<uint8_t>({1, 2}, {106, 89}));
  }

  void theInputDecidesTheSize() {
    QCOMPARE(fed("float[4,1,28,20]")->dims(), (Dims{4, 1, 28, 20}));
    QCOMPARE(fed("float[N,28,20]")->dims(), (Dims{1, 28, 20}));
    QCOMPARE(fed("float[N,3,H,W]", {{"size", "6x4"}, {"resize", "crop"}})->dims(), (Dims{1, 3, 4, 6}));
  }

  void followsTheModelsMetadata() {
    const std::string header =
        "<ir_version: 10, opset_import: [\"\": 20], metadata_props: [\"Image.BitmapPixelFormat\": \"Bgr8\","
        "\"Image.NominalPixelRange\": \"NominalRange_0_255\"]>";
    QCOMPARE(fed("float[N,3,H,W]", {}, header)->integers(), (Dims{0, 255, 51, 102, 255, 0}));
  }

  void appliesOrderScaleMeanAndDeviation() {
    const Settings settings{{"order", "BGR"}, {"layout", "nhwc"}, {"scale", "2/1"}, {"mean", "10, 2, 0"}, {"std", "2"}};
    QCOMPARE(fed("float[]", settings)->integers(), (Dims{-5, 50, 255, 250, 101, 0}));
  }

  void refusesAnImagePastTheLimitByItsHeader() {
    const Scratch scratch;
    VERIFY_FAILS(readImage(scratch.write("huge.pgm", "P5 20000 20000 255 ")), "268,435,456 pixels");
  }

  void namesWhatIsWrong() {
    VERIFY_FAILS(fed("float[N]"), "cannot hold an image");
    VERIFY_FAILS(fed("float[]", {{"std", "0"}}), "other than 0");
    VERIFY_FAILS(fed("float[]", {{"size", "0x5"}}), "WIDTHxHEIGHT");
    VERIFY_FAILS(fed("uint8[N,H,W,3]", {{"mean", "128"}}), "uint8 cannot hold");
  }
};

REGISTER_TEST(ImagesTest)
#include "images_test.moc"

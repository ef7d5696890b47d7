#include <QBuffer>
#include <QImage>
#include <QtEndian>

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
  ImageOptions options = defaultImageOptions(image, *model, model->feedInputs()[0]);
  for (const auto& [key, value] : settings) {
    if (const auto set = setImageOption(options, key, value); !set) return fail(set.error());
  }
  return imageTensor(image, options, *model, model->feedInputs()[0]);
}

Result<Tensor> fedFromFile(const std::string& path, const std::string& type) {
  const ModelPtr model = modelFromText("g (" + type + " x) => (float[] y) { y = Identity(x) }");
  const ValueId input = model->feedInputs()[0];
  return readImage(path).and_then([&](const QImage& image) {
    return imageTensor(image, defaultImageOptions(image, *model, input), *model, input);
  });
}

// An eXIf chunk that holds nothing but the orientation.
QByteArray orientationChunk(char orientation) {
  QByteArray body = "eXIf" + QByteArray::fromHex("4d4d002a 00000008 0001 0112 0003 00000001 00");
  body += orientation + QByteArray(6, 0);
  quint32 checksum = ~0U;
  for (const char byte : body) {
    checksum ^= static_cast<uchar>(byte);
    for (int bit = 0; bit < 8; ++bit) checksum = (checksum >> 1) ^ ((checksum & 1) * 0xedb88320);
  }
  QByteArray chunk = QByteArray(4, 0) + body + QByteArray(4, 0);
  qToBigEndian<quint32>(body.size() - 4, chunk.data());
  qToBigEndian<quint32>(~checksum, chunk.data() + chunk.size() - 4);
  return chunk;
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

  void keepsAllSixteenBits() {
    const Scratch scratch;
    const std::string path = scratch.path("deep.png");
    QImage grey(3, 1, QImage::Format_Grayscale16);
    std::ranges::copy(std::array<uint16_t, 3>{1, 3923, 65535}, reinterpret_cast<uint16_t*>(grey.bits()));
    QVERIFY(grey.save(path.c_str()));
    QVERIFY(fedFromFile(path, "float[H,W]") == Tensor::of<float>({1, 3}, {1 / 65535.F, 3923 / 65535.F, 1}));
    QCOMPARE(fedFromFile(path, "uint16[H,W]")->integers(), (Dims{1, 3923, 65535}));
    QCOMPARE(fedFromFile(path, "uint8[H,W]")->integers(), (Dims{0, 15, 255}));

    QImage colour(2, 2, QImage::Format_RGBA64);
    colour.fill(QColor::fromRgba64(1001, 2002, 3003, 7));
    QVERIFY(colour.save(path.c_str()));
    QCOMPARE(fedFromFile(path, "int32[1,3,1,1]")->integers(), (Dims{1001, 2002, 3003}));
    VERIFY_FAILS(readImage(scratch.write("deep.pgm", "P5\n# 8 bits?\n1 1\n65535\nab")), "convert it to PNG");
  }

  // The image's rows are 1 2 3 and 4 5 6.
  void turnsAPngAsItsExifSays() {
    const std::vector<Dims> upright{{1, 2, 3, 4, 5, 6}, {3, 2, 1, 6, 5, 4}, {6, 5, 4, 3, 2, 1}, {4, 5, 6, 1, 2, 3},
                                    {1, 4, 2, 5, 3, 6}, {4, 1, 5, 2, 6, 3}, {6, 3, 5, 2, 4, 1}, {3, 6, 2, 5, 1, 4}};
    const Scratch scratch;
    const std::array<uchar, 6> levels{1, 2, 3, 4, 5, 6};
    QBuffer png;
    QVERIFY(QImage(levels.data(), 3, 2, 3, QImage::Format_Grayscale8).save(&png, "png"));
    for (const char* before : {"IDAT", "IEND"}) {
      for (char orientation = 1; orientation <= 8; ++orientation) {
        QByteArray bytes = png.data();
        bytes.insert(bytes.indexOf(before) - 4, orientationChunk(orientation));
        const Result<Tensor> tensor = fedFromFile(scratch.write("turned.png", bytes.toStdString()), "uint8[H,W]");
        VERIFY_OK(tensor);
        QCOMPARE(tensor->integers(), upright[orientation - 1]);
        QCOMPARE(tensor->dims(), (orientation <= 4 ? Dims{2, 3} : Dims{3, 2}));
      }
    }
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

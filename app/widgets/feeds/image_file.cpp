#include "app/widgets/feeds/image_file.h"

#include <libexif/exif-data.h>

#include <QDataStream>
#include <QFileInfo>
#include <QImageReader>
#include <QRegularExpression>

#include <memory>

#include "app/style/text.h"
#include "core/base/text.h"
#include "core/tensor/files/input_file.h"

namespace onnxscope {
namespace {

constexpr int64_t mostPixels = int64_t{longestImageSide} * longestImageSide;
constexpr quint32 mostExifBytes = 1 << 16;

// Qt does not hand out this chunk, which may come before or after the pixels. Empty if there is none.
QByteArray exifOfPng(QIODevice& png) {
  constexpr int signatureBytes = 8;
  constexpr int checksumBytes = 4;
  png.seek(signatureBytes);
  QDataStream chunks(&png);
  while (!png.atEnd()) {
    quint32 length = 0;
    chunks >> length;
    if (png.read(4) == "eXIf") return png.read(std::min(length, mostExifBytes));
    if (!png.seek(png.pos() + length + checksumBytes)) break;
  }
  return {};
}

// From 1, which is upright, to 8.
int orientationIn(QByteArray exif) {
  // libexif wants the prefix that a JPEG has.
  const QByteArray prefix("Exif\0\0", 6);
  if (!exif.startsWith(prefix)) exif.prepend(prefix);
  const std::unique_ptr<ExifData, decltype(&exif_data_unref)> data(
      exif_data_new_from_data(reinterpret_cast<const uchar*>(exif.constData()), static_cast<unsigned>(exif.size())),
      exif_data_unref);
  const ExifEntry* entry = data ? exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : nullptr;
  if (entry == nullptr || entry->format != EXIF_FORMAT_SHORT || entry->size < 2) return 1;
  return exif_get_short(entry->data, exif_data_get_byte_order(data.get()));
}

QImage turnedUpright(const QImage& image, int orientation) {
  const QTransform quarterTurn = QTransform().rotate(90);
  switch (orientation) {
    case 2: return image.mirrored(true, false);
    case 3: return image.mirrored(true, true);
    case 4: return image.mirrored(false, true);
    case 5: return image.mirrored(false, true).transformed(quarterTurn);
    case 6: return image.transformed(quarterTurn);
    case 7: return image.mirrored(true, false).transformed(quarterTurn);
    case 8: return image.mirrored(true, true).transformed(quarterTurn);
    default: return image;
  }
}

// Qt would cut such a PGM or PPM file down to 8 bits without a word.
bool isDeepNetpbm(QIODevice& file) {
  static const QRegularExpression header(R"(^P[2356](?:(?:\s|#[^\n]*+)++(\d++)){3})");
  return header.match(QString::fromLatin1(file.peek(4096))).captured(1).toInt() > 255;
}

}  // namespace

QStringList imageSuffixes() {
  QStringList suffixes;
  for (const std::string_view extension : imageExtensions()) suffixes << qs(extension);
  return suffixes;
}

Result<QImage> readImage(const std::string& path) {
  if (const auto opened = inFile(path, InputFile::open(path)); !opened) return fail(opened.error());
  QFile file(qs(path));
  if (!file.open(QIODevice::ReadOnly)) return fail("{} cannot be read: {}", path, file.errorString().toStdString());
  if (isDeepNetpbm(file)) return fail("{} has more than 8 bits a channel: convert it to PNG, which keeps them", path);
  QImageReader reader(&file);
  if (const QSize size = reader.size(); int64_t{size.width()} * size.height() > mostPixels) {
    return fail("{} has {}×{} pixels, and the limit is {}", path, size.width(), size.height(),
                counted(mostPixels, "pixel"));
  }
  // Qt's own limit would refuse a photograph. A pixel takes up to 8 bytes.
  QImageReader::setAllocationLimit(mostPixels * 8 >> 20);
  const bool isPng = reader.format() == "png";
  reader.setAutoTransform(!isPng);
  const QImage image = reader.read();
  if (image.isNull()) return fail("{} cannot be read as an image: {}", path, reader.errorString().toStdString());
  return isPng ? turnedUpright(image, orientationIn(exifOfPng(file))) : image;
}

bool hasSixteenBits(const QImage& image) { return image.format() == QImage::Format_Grayscale16 || image.depth() >= 64; }

}  // namespace onnxscope

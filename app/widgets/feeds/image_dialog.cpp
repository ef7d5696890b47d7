#include "app/widgets/feeds/image_dialog.h"

#include <QComboBox>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QSpinBox>

#include <algorithm>

#include "app/style/text.h"
#include "app/widgets/viewer/picture.h"

namespace onnxscope {
namespace {

constexpr int previewSide = 512;

struct Preset {
  const char* name;
  int top;  // What white becomes, before the mean and the deviation.
  const char* mean;
  const char* deviation;
};

constexpr auto presets = std::to_array<Preset>({
    {"0 to 1", 1, "0", "1"},
    {"0 to 255", 255, "0", "1"},
    {"−1 to 1", 1, "0.5", "0.5"},
    {"−128 to 127", 255, "128", "1"},
    {"ImageNet", 1, "0.485, 0.456, 0.406", "0.229, 0.224, 0.225"},
    {"CLIP", 1, "0.48145466, 0.4578275, 0.40821073", "0.26862954, 0.26130258, 0.27577711"},
});

enum Channels { Rgb, Bgr, Grey, Rgba, Bgra };

QComboBox* choice(const QString& name, const QStringList& items, int current) {
  auto* box = new QComboBox;
  box->setAccessibleName(name);
  box->addItems(items);
  box->setCurrentIndex(current);
  return box;
}

QSpinBox* side(const QString& name, int value) {
  auto* box = new QSpinBox;
  box->setAccessibleName(name);
  box->setRange(1, ImageOptions::longestSide);
  box->setValue(value);
  return box;
}

QLineEdit* field(const QString& name, const QString& text) {
  auto* edit = new QLineEdit(text);
  edit->setAccessibleName(name);
  return edit;
}

// The scale that turns `white` into `top`, as a fraction.
QString scaleText(double top, int white) {
  return qFuzzyCompare(top, white) ? "1" : QString("1/%1").arg(white / top, 0, 'g', 7);
}

QString channelsText(const std::array<double, 3>& values) {
  QStringList parts;
  for (const double value : values) parts << QString::number(value, 'g', 8);
  return parts.count(parts.front()) == parts.size() ? parts.front() : parts.join(", ");
}

QString rangeText(const ImageOptions& options, int white) {
  std::vector<double> ends;
  for (int channel = 0; channel < std::min(options.channels, 3); ++channel) {
    for (const double level : {0, white})
      ends.push_back((level * options.scale - options.mean[channel]) / options.deviation[channel]);
  }
  return ImageDialog::tr(", from %1 to %2")
      .arg(std::ranges::min(ends), 0, 'g', 3)
      .arg(std::ranges::max(ends), 0, 'g', 3);
}

}  // namespace

ImageDialog::ImageDialog(ModelPtr model, ValueId input, const QImage& image, QWidget* parent)
    : FeedDialog(std::move(model), input, parent),
      options_(defaultImageOptions(image, *model_, input)),
      white_(whiteLevel(image)),
      thumbnail_(std::max(image.width(), image.height()) > 2 * previewSide
                     ? image.scaled(2 * previewSide, 2 * previewSide, Qt::KeepAspectRatio)
                     : image),
      preview_(new Picture),
      width_(side(tr("Width"), options_.width ? options_.width : image.width())),
      height_(side(tr("Height"), options_.height ? options_.height : image.height())),
      resize_(choice(tr("Resize"), {tr("Stretch"), tr("Keep the proportions and crop")}, options_.crop)),
      layout_(choice(tr("Layout"), {tr("NHWC, channels last"), tr("NCHW, channels first")}, options_.channelsFirst)),
      channels_(choice(tr("Channels"), {"RGB", "BGR", tr("Grey"), "RGBA", "BGRA"},
                       options_.channels == 1 ? Grey : (options_.channels == 3 ? Rgb : Rgba) + options_.bgr)),
      preset_(choice(tr("Range"), {}, -1)),
      scale_(field(tr("Scale"), scaleText(options_.scale * white_, white_))),
      mean_(field(tr("Mean"), channelsText(options_.mean))),
      deviation_(field(tr("Deviation"), channelsText(options_.deviation))) {
  setWindowTitle(tr("Feed an Image"));
  preview_->setAccessibleName(tr("Preview"));
  preview_->setMinimumSize(280, 280);
  preset_->setPlaceholderText(tr("Custom"));
  for (const Preset& preset : presets) preset_->addItem(preset.name);
  auto* body = new QHBoxLayout;
  body->setSpacing(18);
  body->addWidget(preview_, 1);
  body->addLayout(makeForm());
  setBody(body);

  for (QSpinBox* box : {width_, height_}) connect(box, &QSpinBox::valueChanged, this, &ImageDialog::refresh);
  for (QComboBox* box : {resize_, layout_, channels_})
    connect(box, &QComboBox::currentIndexChanged, this, &ImageDialog::refresh);
  for (QLineEdit* edit : {scale_, mean_, deviation_})
    connect(edit, &QLineEdit::textEdited, this, &ImageDialog::refresh);
  connect(preset_, &QComboBox::activated, this, &ImageDialog::applyPreset);
  refresh();
}

QFormLayout* ImageDialog::makeForm() {
  auto* size = new QHBoxLayout;
  size->setSpacing(6);
  size->addWidget(width_, 1);
  size->addWidget(new QLabel("×"));
  size->addWidget(height_, 1);
  auto* form = new QFormLayout;
  form->setHorizontalSpacing(12);
  form->setVerticalSpacing(7);
  form->addRow(tr("Width × height"), size);
  for (QWidget* row :
       std::initializer_list<QWidget*>{resize_, layout_, channels_, preset_, scale_, mean_, deviation_}) {
    form->addRow(row->accessibleName(), row);
  }
  QLabel* formula = plainLabel(tr("(pixel × scale − mean) ÷ deviation"), TextRole::Muted);
  formula->setWordWrap(false);
  form->addRow(QString(), formula);
  return form;
}

void ImageDialog::applyPreset(int index) {
  // The presets' numbers are for red, green and blue.
  const auto inOrder = [this](const QString& numbers) {
    QStringList parts = numbers.split(", ");
    if (options_.bgr) std::ranges::reverse(parts);
    return parts.join(", ");
  };
  scale_->setText(scaleText(presets[index].top, white_));
  mean_->setText(inOrder(presets[index].mean));
  deviation_->setText(inOrder(presets[index].deviation));
  refresh();
  preset_->setCurrentIndex(index);
}

Result<> ImageDialog::readForm() {
  const int channels = channels_->currentIndex();
  options_.width = width_->value();
  options_.height = height_->value();
  options_.crop = resize_->currentIndex() == 1;
  options_.channelsFirst = layout_->currentIndex() == 1;
  options_.channels = channels == Grey ? 1 : channels < Grey ? 3 : 4;
  options_.bgr = channels == Bgr || channels == Bgra;
  for (const auto& [key, edit] : {std::pair("scale", scale_), {"mean", mean_}, {"deviation", deviation_}}) {
    if (auto set = setImageOption(options_, key, edit->text().toStdString()); !set) return set;
  }
  return {};
}

void ImageDialog::refresh() {
  const auto dims =
      readForm().and_then([this] { return imageDims(options_.width, options_.height, options_, *model_, input_); });
  dims ? showShape(*dims, rangeText(options_, white_)) : showError(qs(dims.error().message), true);
  const auto current = std::ranges::find_if(presets, [this](const Preset& preset) {
    return scale_->text() == scaleText(preset.top, white_) && mean_->text() == preset.mean &&
           deviation_->text() == preset.deviation && !(options_.bgr && mean_->text().contains(','));
  });
  preset_->setCurrentIndex(current == presets.end() ? -1 : static_cast<int>(current - presets.begin()));

  ImageOptions small = options_;
  const QSize size(options_.width, options_.height);
  const QSize shown = size.scaled(size.boundedTo({previewSide, previewSide}), Qt::KeepAspectRatio).expandedTo({1, 1});
  small.width = shown.width();
  small.height = shown.height();
  const QImage fitted = fittedImage(thumbnail_, small);
  preview_->setImage(options_.channels == 1 ? fitted.convertToFormat(QImage::Format_Grayscale8) : fitted);
}

}  // namespace onnxscope

#include "moc_image_dialog.cpp"

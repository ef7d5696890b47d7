#pragma once

#include <QImage>

#include "app/widgets/feeds/feed_dialog.h"
#include "app/widgets/feeds/image_feed.h"

class QComboBox;
class QFormLayout;
class QLineEdit;
class QSpinBox;

namespace onnxscope {

class Picture;

// Asks how an image becomes an input's tensor, with a preview.
class ImageDialog : public FeedDialog {
  Q_OBJECT

 public:
  ImageDialog(ModelPtr model, ValueId input, const QImage& image, QWidget* parent = nullptr);

  const ImageOptions& options() const { return options_; }

 private:
  QFormLayout* makeForm();
  void applyPreset(int index);
  Result<> readForm();
  void refresh();

  ImageOptions options_;
  int white_;
  QImage thumbnail_;
  Picture* preview_;
  QSpinBox* width_;
  QSpinBox* height_;
  QComboBox* resize_;
  QComboBox* layout_;
  QComboBox* channels_;
  QComboBox* preset_;
  QLineEdit* scale_;
  QLineEdit* mean_;
  QLineEdit* deviation_;
};

}  // namespace onnxscope

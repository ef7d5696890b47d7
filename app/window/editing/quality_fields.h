#pragma once

#include "core/base/result.h"
#include "core/feeds/model_accuracy.h"

class QLineEdit;

namespace onnxscope {

class FormDialog;

// The rows of a dialog in which the accuracy to reach is typed.
class QualityFields {
 public:
  explicit QualityFields(FormDialog& dialog);

  void setQuality(const Quality& quality);
  // What holds while both are empty.
  void setPlaceholders(const Quality& usual);
  // A field that is empty gives no figure.
  Result<Quality> quality() const;

 private:
  QLineEdit* decibels_;
  QLineEdit* cosine_;
};

}  // namespace onnxscope

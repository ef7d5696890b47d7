#pragma once

#include <QTimer>

#include "app/jobs/job.h"
#include "app/panels/decoding/decode_choices.h"
#include "app/widgets/form_dialog.h"

class QCheckBox;
class QSpinBox;

namespace onnxscope {

class BindingsTable;
class Document;
class PathField;

// Asks what to start a loop from. It shows the bindings, and says at which step the loop would fail.
class DecodeDialog : public FormDialog {
 public:
  // `base` has the document's model, provider and feeds.
  DecodeDialog(Document& document, DecodeRequest base, const DecodeChoices& initial, QWidget* parent);

  DecodeChoices choices() const;
  void accept() override;

 private:
  void addStartFields(const DecodeChoices& initial);
  void addComparisonFields(Document& document, const DecodeChoices& initial);
  void showFields(const decoding::Loop& loop);
  void correct(const std::string& name, const std::string& binding);
  void lookAhead();

  DecodeRequest base_;
  decoding::Corrections corrections_;
  QLineEdit* text_ = nullptr;
  QLineEdit* tokenIds_ = nullptr;
  PathField* encoder_ = nullptr;
  PathField* input_ = nullptr;
  QSpinBox* steps_ = nullptr;
  QSpinBox* chunk_ = nullptr;
  QSpinBox* overlap_ = nullptr;
  QComboBox* against_ = nullptr;
  PathField* otherModel_ = nullptr;
  QCheckBox* stopsAtEnd_ = nullptr;
  QCheckBox* checksCache_ = nullptr;
  BindingsTable* bindings_ = nullptr;
  QLabel* forecast_ = nullptr;
  QTimer typing_;
  Job lookingAhead_{this};
};

}  // namespace onnxscope

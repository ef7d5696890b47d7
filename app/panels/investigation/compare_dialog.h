#pragma once

#include "app/services/compare.h"
#include "app/widgets/form_dialog.h"

namespace onnxscope {

class Document;
class PathField;

// Asks what to hold the current run against.
class CompareDialog : public FormDialog {
 public:
  // The request has the reference's side only. A reference model that is a file is named by the second argument.
  using Chosen = std::function<void(CompareRequest, std::string otherModel)>;

  CompareDialog(Document& document, QWidget* parent, Chosen chosen);

  void accept() override;

 private:
  enum Against { Configuration, Original, OtherModel, SavedOutputs };

  Against against() const;
  void addProviders();
  void showFields();
  Result<CompareRequest> request() const;

  Document& document_;
  Chosen chosen_;
  QComboBox* against_;
  QComboBox* provider_;
  QComboBox* optimization_;
  PathField* library_;
  PathField* model_;
  PathField* outputs_;
  QLineEdit* tolerance_;
};

}  // namespace onnxscope

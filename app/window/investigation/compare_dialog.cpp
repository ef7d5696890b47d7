#include "app/window/investigation/compare_dialog.h"

#include <QComboBox>
#include <QDialogButtonBox>
#include <QFileInfo>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>

#include "app/document/document.h"
#include "app/style/text.h"
#include "app/window/editing/edit_dialog.h"
#include "app/window/editing/path_field.h"

namespace onnxscope {

CompareDialog::CompareDialog(Document& document, QWidget* parent, Chosen chosen)
    : QDialog(parent),
      document_(document),
      chosen_(std::move(chosen)),
      form_(new QFormLayout(this)),
      against_(new QComboBox),
      provider_(new QComboBox),
      optimization_(new QComboBox),
      tolerance_(new QLineEdit),
      problem_(plainLabel({}, TextRole::Failure)) {
  setObjectName("Compare Runs");
  setWindowTitle(objectName());
  setAttribute(Qt::WA_DeleteOnClose);
  const QString folder = QFileInfo(document.path()).path();
  library_ = new PathField("Runtime library", PathField::Purpose::Open, folder, "Libraries (*.so *.so.*)");
  model_ = new PathField("Model", PathField::Purpose::Open, folder, "ONNX models (*.onnx)");
  outputs_ = new PathField("Outputs", PathField::Purpose::Open, folder, "NumPy archives (*.npz)");

  if (document.model() != document.originalModel()) against_->addItem("The model before your edits", Original);
  against_->addItem("Another provider, version or optimisation level", Configuration);
  against_->addItem("Another model", OtherModel);
  against_->addItem("Saved outputs", SavedOutputs);
  against_->setMinimumWidth(360);
  addProviders();
  optimization_->addItems({"The runtime's default", "None", "Basic", "Extended", "All"});
  library_->line()->setPlaceholderText("The one that comes with onnxscope");
  tolerance_->setPlaceholderText("That of the element type");

  auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
  buttons->addButton("Compare", QDialogButtonBox::AcceptRole)->setProperty("role", "primary");
  form_->setContentsMargins(16, 16, 16, 16);
  form_->setSizeConstraint(QLayout::SetFixedSize);
  addLabelledRow(form_, "Compare with", against_);
  addLabelledRow(form_, "Provider", provider_);
  addLabelledRow(form_, "Optimise", optimization_);
  addLabelledRow(form_, "Runtime library", library_);
  addLabelledRow(form_, "Model", model_);
  addLabelledRow(form_, "Outputs", outputs_);
  addLabelledRow(form_, "Tolerance", tolerance_);
  form_->addRow(problem_);
  form_->addRow(buttons);
  connect(buttons, &QDialogButtonBox::accepted, this, &CompareDialog::accept);
  connect(buttons, &QDialogButtonBox::rejected, this, &CompareDialog::reject);
  connect(against_, &QComboBox::currentIndexChanged, this, &CompareDialog::showFields);
  connect(provider_, &QComboBox::currentIndexChanged, this, &CompareDialog::showFields);
  showFields();
}

// One that is missing says why when it is tried.
void CompareDialog::addProviders() {
  provider_->addItem("ONNX Runtime", "onnxruntime");
  provider_->addItem("OpenVINO", "openvino");
  provider_->addItem("Eigen", "eigen");
  for (const ProviderInfo& info : document_.providers())
    for (const std::string& device : info.devices)
      provider_->addItem(qs(info.traits.name + " on " + device), qs(info.provider + ':' + device));
  provider_->setCurrentIndex(
      provider_->findData(document_.providerConfig().provider == "eigen" ? "onnxruntime" : "eigen"));
}

CompareDialog::Against CompareDialog::against() const { return static_cast<Against>(against_->currentData().toInt()); }

void CompareDialog::showFields() {
  const QString spec = provider_->currentData().toString();
  form_->setRowVisible(provider_, against() == Configuration);
  form_->setRowVisible(optimization_, against() == Configuration && spec.startsWith("onnxruntime"));
  form_->setRowVisible(library_, against() == Configuration && spec != "eigen");
  form_->setRowVisible(model_, against() == OtherModel);
  form_->setRowVisible(outputs_, against() == SavedOutputs);
  form_->setRowVisible(problem_, false);
}

Result<CompareRequest> CompareDialog::request() const {
  const ProviderConfig& current = document_.providerConfig();
  CompareRequest request{.referenceConfig = current};
  if (const QString typed = tolerance_->text().trimmed(); !typed.isEmpty()) {
    bool isNumber = false;
    request.tolerance = typed.toDouble(&isNumber);
    if (!isNumber || !(*request.tolerance >= 0)) return fail("The tolerance is a number from 0 up, such as 1e-3.");
  }
  if (against() == OtherModel && model_->path().isEmpty()) return fail("Choose the model to compare with.");
  if (against() == SavedOutputs && outputs_->path().isEmpty())
    return fail("Choose the .npz file that holds the outputs.");
  if (against() == SavedOutputs) request.savedOutputs = outputs_->path().toStdString();
  if (against() == Original) {
    request.referenceModel = document_.originalModel();
    request.isEditOfReference = true;
  }
  if (against() != Configuration) return request;
  const ProviderConfig settings{.optimization = optimization_->isVisible()
                                                    ? static_cast<Optimization>(optimization_->currentIndex())
                                                    : Optimization::Default,
                                .threads = current.threads,
                                .runtimeLibrary = library_->isVisible() ? library_->path().toStdString() : "",
                                .customOpLibrary = current.customOpLibrary};
  return withProviderSpec(settings, provider_->currentData().toString().toStdString()).map([&](ProviderConfig config) {
    request.referenceConfig = std::move(config);
    return request;
  });
}

void CompareDialog::accept() {
  const Result<CompareRequest> wanted = request();
  if (!wanted) {
    problem_->setText(qs(wanted.error().message));
    return form_->setRowVisible(problem_, true);
  }
  chosen_(*wanted, against() == OtherModel ? model_->path().toStdString() : "");
  QDialog::accept();
}

}  // namespace onnxscope

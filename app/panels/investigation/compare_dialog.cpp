#include "app/panels/investigation/compare_dialog.h"

#include <QComboBox>
#include <QFileInfo>
#include <QLineEdit>

#include "app/document/document.h"
#include "app/document/provider_list.h"
#include "app/style/text.h"
#include "app/widgets/path_field.h"
#include "providers/api/capabilities.h"

namespace onnxscope {

CompareDialog::CompareDialog(Document& document, QWidget* parent, Chosen chosen)
    : FormDialog(parent, "Compare Runs", "Find the first node where two runs differ", "Compare"),
      document_(document),
      chosen_(std::move(chosen)),
      against_(addChoice("Compare with", {})),
      provider_(addChoice("Provider", {})),
      optimization_(addChoice("Optimise", {"The runtime's default", "None", "Basic", "Extended", "All"})) {
  const QString folder = QFileInfo(document.path()).path();
  library_ = new PathField("Runtime library", PathField::Purpose::Open, folder, "Libraries (*.so *.so.*)");
  model_ = new PathField("Model", PathField::Purpose::Open, folder, "ONNX models (*.onnx)");
  outputs_ = new PathField("Outputs", PathField::Purpose::Open, folder, "NumPy archives (*.npz)");

  if (document.model() != document.originalModel()) against_->addItem("The model before your edits", Original);
  against_->addItem("Another provider, version or optimisation level", Configuration);
  against_->addItem("Another model", OtherModel);
  against_->addItem("Saved outputs", SavedOutputs);
  addRow("Runtime library", library_);
  addRow("Model", model_);
  addRow("Outputs", outputs_);
  tolerance_ = addLine("Tolerance");
  library_->line()->setPlaceholderText("The usual one");
  tolerance_->setPlaceholderText("That of the element type");
  against_->setFocus();

  addProviders();
  provider_->setCurrentIndex(provider_->findData(qs(capabilitiesOf(document.providerConfig()).secondOpinion)));
  connect(&document.providerList(), &ProviderList::changed, this, &CompareDialog::addProviders);
  document.providerList().request(document.providerConfig());
  connect(against_, &QComboBox::currentIndexChanged, this, &CompareDialog::showFields);
  connect(provider_, &QComboBox::currentIndexChanged, this, &CompareDialog::showFields);
  showFields();
}

// One that is missing says why when it is tried.
void CompareDialog::addProviders() {
  for (const auto& [title, spec] : document_.providerList().choices()) {
    if (provider_->findData(qs(spec)) < 0) provider_->addItem(qs(title), qs(spec));
  }
}

CompareDialog::Against CompareDialog::against() const { return static_cast<Against>(against_->currentData().toInt()); }

void CompareDialog::showFields() {
  const std::string spec = provider_->currentData().toString().toStdString();
  const Capabilities& capabilities = capabilitiesOf(withProviderSpec({}, spec).value_or(ProviderConfig()));
  setRowVisible(provider_, against() == Configuration);
  setRowVisible(optimization_, against() == Configuration && capabilities.hasOptimizer);
  setRowVisible(library_, against() == Configuration && !capabilities.borrowsOperators);
  setRowVisible(model_, against() == OtherModel);
  setRowVisible(outputs_, against() == SavedOutputs);
  clearProblem();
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
                                .customOpLibrary = current.customOpLibrary,
                                .providerLibrary = current.providerLibrary};
  return withProviderSpec(settings, provider_->currentData().toString().toStdString()).map([&](ProviderConfig config) {
    request.referenceConfig = std::move(config);
    return request;
  });
}

void CompareDialog::accept() {
  const Result<CompareRequest> wanted = request();
  if (!wanted) return showProblem(wanted.error());
  chosen_(*wanted, against() == OtherModel ? model_->path().toStdString() : "");
  QDialog::accept();
}

}  // namespace onnxscope

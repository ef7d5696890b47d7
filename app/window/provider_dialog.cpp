#include "app/window/provider_dialog.h"

#include <QCheckBox>
#include <QDir>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QSpinBox>

#include "app/document/document.h"
#include "app/document/job_list.h"
#include "app/style/text.h"
#include "app/style/theme.h"
#include "app/widgets/form_dialog.h"
#include "app/widgets/path_field.h"
#include "app/window/storage/preferences.h"
#include "core/base/text.h"
#include "core/platform/python.h"
#include "providers/api/capabilities.h"
#include "providers/api/runtime_choice.h"

namespace onnxscope {
namespace {

const QString trying = "Trying the settings";

class ProviderDialog : public FormDialog {
 public:
  ProviderDialog(Document& document, QWidget* parent)
      : FormDialog(parent, "Provider Settings", "Settings for " + qs(printable(document.providerConfig().spec())),
                   "Apply"),
        document_(document),
        config_(document.providerConfig()) {
    addFields();
    threads_->setFocus();
    connect(this, &QDialog::rejected, this, [this] { document_.jobs().cancel(trying); });
  }

 private:
  template <class Widget>
  Widget* addField(const QString& label, Widget* widget, bool applies = true) {
    addRow(label, widget);
    setRowVisible(widget, applies);
    return widget;
  }

  PathField* addLibrary(const QString& label, const std::string& path, const QString& placeholder) {
    auto* field = new PathField(label, PathField::Purpose::Open, QDir::currentPath(), "Shared libraries (*.so *.so.*)");
    field->line()->setText(qs(path));
    field->line()->setPlaceholderText(placeholder);
    return addField(label, field);
  }

  void addFields() {
    const Capabilities& capabilities = capabilitiesOf(config_);
    threads_ = addField("Threads", new QSpinBox);
    threads_->setRange(0, 1024);
    threads_->setSpecialValueText("The runtime's choice");
    threads_->setValue(config_.threads);

    options_ = addField("Options", new QPlainTextEdit, !capabilities.exampleOption.empty());
    options_->setFont(monospaceFont());
    options_->setTabChangesFocus(true);
    options_->setFixedHeight(options_->fontMetrics().lineSpacing() * 6);
    options_->setPlaceholderText("One on each line: " + qs(capabilities.exampleOption));
    for (const auto& [key, value] : config_.options) options_->appendPlainText(qs(key + '=' + value));

    passes_ =
        addField("Passes to turn off", new QLineEdit(qs(joined(config_.disabledPasses))), capabilities.hasOptimizer);
    passes_->setPlaceholderText("None; for example ConstantFolding, MatMulAddFusion");
    const bool mayBePythons = takesExecutionProviders(config_) && !namedPython().empty();
    runtime_ = addLibrary("Runtime library", config_.runtimeLibrary,
                          (mayBePythons ? "Your Python's; or \"bundled\", or your own " : "Bundled; or your own ") +
                              qs(capabilities.libraryName));
    setRowVisible(runtime_, !capabilities.libraryName.empty());
    plugin_ = addLibrary("Plugin provider", config_.providerLibrary, "None; or an execution provider's library");
    setRowVisible(plugin_, takesExecutionProviders(config_));
    operators_ = addLibrary("Custom operators", config_.customOpLibrary, "None; or a library that you trust");
    fallback_ =
        addField("Fallback", new QCheckBox("Run what Eigen lacks on ONNX Runtime"), capabilities.borrowsOperators);
    fallback_->setChecked(config_.fallback);
  }

  Result<ProviderConfig> typed() const {
    ProviderConfig config = config_;
    config.threads = threads_->value();
    const bool isBundled = runtime_->line()->text().trimmed() == qs(bundledLibrary);
    config.runtimeLibrary = isBundled ? std::string(bundledLibrary) : runtime_->path().toStdString();
    config.providerLibrary = plugin_->path().toStdString();
    if (config.providerLibrary != config_.providerLibrary)
      config.device = config.providerLibrary.empty() ? "" : pluginDevice;
    config.customOpLibrary = operators_->path().toStdString();
    config.fallback = fallback_->isChecked();
    config.disabledPasses.clear();
    for (const QString& pass : passes_->text().replace(',', ' ').replace(';', ' ').split(' ', Qt::SkipEmptyParts)) {
      config.disabledPasses.push_back(pass.toStdString());
    }
    config.options.clear();
    for (const QString& line : options_->toPlainText().split('\n')) {
      if (line.trimmed().isEmpty()) continue;
      if (!line.contains('='))
        return fail("An option is written KEY=VALUE, and \"{}\" has no \"=\".", line.toStdString());
      config.options[line.section('=', 0, 0).trimmed().toStdString()] = line.section('=', 1).trimmed().toStdString();
    }
    return config;
  }

  // In a worker of its own, so that a library which is then not used does not stay loaded.
  void accept() override {
    const Result<ProviderConfig> config = typed();
    if (!config) return showProblem(config.error());
    document_.jobs().start<ProviderInfo>(
        trying, this, [config](const Progress& progress) { return Worker().describe(*config, progress); },
        [this, config](const Result<ProviderInfo>& info) {
          if (!info) return showProblem(info.error());
          ProviderConfig chosen = *config;
          if (chosen.device == pluginDevice) chosen.device = info->devices.front();
          document_.setProviderConfig(std::move(chosen));
          FormDialog::accept();
        });
  }

  Document& document_;
  ProviderConfig config_;
  QSpinBox* threads_ = nullptr;
  QPlainTextEdit* options_ = nullptr;
  QLineEdit* passes_ = nullptr;
  PathField* runtime_ = nullptr;
  PathField* plugin_ = nullptr;
  PathField* operators_ = nullptr;
  QCheckBox* fallback_ = nullptr;
};

}  // namespace

void askForProviderSettings(Document& document, QWidget* parent) { (new ProviderDialog(document, parent))->open(); }

void askForPython(Document& document, QWidget* parent) {
  auto* dialog = new FormDialog(parent, "Python", "Choose the Python that has your packages", "Use It");
  auto* field = new PathField("Python", PathField::Purpose::Open, QDir::homePath(), "All files (*)");
  field->line()->setText(qs(chosenPython()));
  field->line()->setPlaceholderText("ONNXSCOPE_PYTHON, or else python3");
  dialog->addRow("Python", field);
  dialog->addHint(
      "Models run on its ONNX Runtime, and its plugins and other runtimes become providers. Text needs "
      "its package tokenizers, and the features of sound need transformers.");
  QObject::connect(dialog, &QDialog::accepted, field, [field, &document] {
    const QString typed = field->line()->text().trimmed();
    const QString python = typed.contains('/') ? field->path() : typed;
    choosePython(python.toStdString());
    preferences::setPython(python);
    document.reloadProvider();
  });
  dialog->open();
}

}  // namespace onnxscope

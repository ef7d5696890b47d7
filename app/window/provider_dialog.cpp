#include "app/window/provider_dialog.h"

#include <QCheckBox>
#include <QDialog>
#include <QDialogButtonBox>
#include <QDir>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QSpinBox>

#include "app/document/document.h"
#include "app/document/jobs.h"
#include "app/style/text.h"
#include "app/style/theme.h"
#include "app/window/editing/path_field.h"
#include "core/base/text.h"

namespace onnxscope {
namespace {

const QString trying = "Trying the settings";

class ProviderDialog : public QDialog {
 public:
  ProviderDialog(Document& document, QWidget* parent)
      : QDialog(parent), document_(document), config_(document.providerConfig()), form_(new QFormLayout(this)) {
    setAttribute(Qt::WA_DeleteOnClose);
    setObjectName("Provider Settings");
    setWindowTitle("Settings for " + qs(printable(config_.spec())));
    addFields();
    problem_->setObjectName("Problem");
    problem_->hide();
    form_->addRow(problem_);
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
    buttons->button(QDialogButtonBox::Ok)->setProperty("role", "primary");
    form_->addRow(buttons);
    connect(buttons, &QDialogButtonBox::accepted, this, &ProviderDialog::tryOut);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    connect(this, &QDialog::rejected, this, [this] { document_.jobs().cancel(trying); });
    resize(600, sizeHint().height());
  }

 private:
  template <class Widget>
  Widget* addRow(const QString& label, Widget* widget, bool applies = true) {
    widget->setAccessibleName(label);
    form_->addRow(label, widget);
    form_->setRowVisible(widget, applies);
    return widget;
  }

  PathField* addLibrary(const QString& label, const std::string& path, const QString& placeholder) {
    auto* field = new PathField(label, PathField::Purpose::Open, QDir::currentPath(), "Shared libraries (*.so *.so.*)");
    field->line()->setText(qs(path));
    field->line()->setPlaceholderText(placeholder);
    form_->addRow(label, field);
    return field;
  }

  void addFields() {
    const bool isOpenVino = config_.provider == "openvino";
    const bool isEigen = config_.provider == "eigen";
    threads_ = addRow("Threads", new QSpinBox);
    threads_->setRange(0, 1024);
    threads_->setSpecialValueText("The runtime's choice");
    threads_->setValue(config_.threads);

    options_ = addRow("Options", new QPlainTextEdit, !isEigen);
    options_->setFont(monospaceFont());
    options_->setTabChangesFocus(true);
    options_->setFixedHeight(options_->fontMetrics().lineSpacing() * 6);
    options_->setPlaceholderText(QString("One on each line: ") +
                                 (isOpenVino ? "PERFORMANCE_HINT=LATENCY" : "session.disable_prepacking=1"));
    for (const auto& [key, value] : config_.options) options_->appendPlainText(qs(key + '=' + value));

    passes_ = addRow("Passes to turn off", new QLineEdit(qs(joined(config_.disabledPasses))), !isEigen && !isOpenVino);
    passes_->setPlaceholderText("None; for example ConstantFolding, MatMulAddFusion");
    runtime_ =
        addLibrary("Runtime library", config_.runtimeLibrary,
                   QString("The bundled one; or your own ") + (isOpenVino ? "libopenvino_c.so" : "libonnxruntime.so"));
    operators_ = addLibrary("Custom operators", config_.customOpLibrary, "None; or a library that you trust");
    fallback_ = addRow("Fallback", new QCheckBox("Run the operators that Eigen lacks on ONNX Runtime"), isEigen);
    fallback_->setChecked(config_.fallback);
  }

  Result<ProviderConfig> typed() const {
    ProviderConfig config = config_;
    config.threads = threads_->value();
    config.runtimeLibrary = runtime_->path().toStdString();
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

  void complain(const Error& error) {
    problem_->setText(qs(error.message).left(1000));
    problem_->show();
    resize(width(), std::max(height(), heightForWidth(width())));
  }

  // In a worker of its own, so that a library which is then not used does not stay loaded.
  void tryOut() {
    const Result<ProviderConfig> config = typed();
    if (!config) return complain(config.error());
    document_.jobs().start<ProviderInfo>(
        trying, this, [config](const Progress& progress) { return Worker().describe(*config, progress); },
        [this, config](const Result<ProviderInfo>& info) {
          if (!info) return complain(info.error());
          document_.setProviderConfig(*config);
          accept();
        });
  }

  Document& document_;
  ProviderConfig config_;
  QFormLayout* form_;
  QSpinBox* threads_ = nullptr;
  QPlainTextEdit* options_ = nullptr;
  QLineEdit* passes_ = nullptr;
  PathField* runtime_ = nullptr;
  PathField* operators_ = nullptr;
  QCheckBox* fallback_ = nullptr;
  QLabel* problem_ = plainLabel({}, TextRole::Failure);
};

}  // namespace

void askForProviderSettings(Document& document, QWidget* parent) { (new ProviderDialog(document, parent))->open(); }

}  // namespace onnxscope

#include "app/window/editing/export_dialog.h"

#include <QCheckBox>
#include <QDialogButtonBox>
#include <QDir>
#include <QLabel>
#include <QLineEdit>
#include <QMessageBox>
#include <QProgressBar>
#include <QPushButton>
#include <QStyle>
#include <QVBoxLayout>

#include "app/document/document.h"
#include "app/document/job_list.h"
#include "app/document/sample_set.h"
#include "app/panels/changes_view.h"
#include "app/panels/investigation/new_window.h"
#include "app/style/text.h"
#include "app/widgets/file_prompt.h"
#include "app/widgets/path_field.h"
#include "app/window/editing/proof_view.h"
#include "app/window/examples.h"
#include "core/base/text.h"
#include "core/model/model.h"
#include "core/model/save.h"
#include "core/passes/stored_shapes.h"

namespace onnxscope {
namespace {

// The steps share a name, so that starting over drops whichever was under way.
const QString exportJob = "Exporting";

struct Prepared {
  ModelPtr model;
  std::vector<Change> changes;
};

QString suggestedPath(const Document& document) {
  if (!document.exportPath().isEmpty()) return document.exportPath();
  const QFileInfo model(document.path());
  QString stem = model.completeBaseName();
  // A model that was itself exported stays under its name, rather than gaining another ".fixed".
  if (!stem.endsWith(".fixed")) stem += ".fixed";
  // An example's folder is hidden, and a temporary model's is deleted when the window closes.
  const bool isOurs = isExample(document.path()) || isTemporaryModel(document.path());
  const QDir folder = !isOurs && QFileInfo(model.absolutePath()).isWritable() ? model.absoluteDir() : QDir::home();
  return folder.filePath(stem + ".onnx");
}

QTextBrowser* framed(QTextBrowser* view) {
  view->setProperty("role", "box");
  view->document()->setDocumentMargin(10);
  view->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Ignored);
  view->setMinimumHeight(70);
  return view;
}

}  // namespace

ExportDialog::ExportDialog(Document& document, QWidget* parent)
    : QDialog(parent),
      document_(document),
      changesTitle_(plainLabel("Changes", TextRole::Heading)),
      changes_(new ChangesView),
      proof_(new ProofView),
      status_(plainLabel({}, TextRole::Muted)),
      stopOrRetry_(new QPushButton),
      progress_(new QProgressBar),
      storeShapes_(new QCheckBox("Store inferred &shapes")),
      path_(new PathField("Save as", PathField::Purpose::Save, QFileInfo(suggestedPath(document)).absolutePath(),
                          "ONNX models (*.onnx)")),
      problem_(plainLabel({}, TextRole::Failure)),
      export_(new QPushButton) {
  setWindowTitle("Export Model");
  setObjectName("Export Model");
  setAttribute(Qt::WA_DeleteOnClose);
  path_->line()->setText(suggestedPath(document));
  layOut();

  connect(storeShapes_, &QCheckBox::toggled, this, &ExportDialog::prepare);
  connect(&document, &Document::modelChanged, this, [this] {
    if (phase_ != Phase::Saving && isVisible()) prepare();
  });
  connect(export_, &QPushButton::clicked, this, &ExportDialog::confirmAndSave);
  connect(path_->line(), &QLineEdit::textChanged, problem_, &QLabel::hide);
  connect(stopOrRetry_, &QPushButton::clicked, this, [this] {
    if (phase_ != Phase::Proving) return prepare();
    document_.jobs().cancel(exportJob);
    setPhase(Phase::Unproven, "stopped");
  });
  connect(&document.jobs(), &JobList::progressed, this,
          [this](const QString& stage, double fraction, const QString& name) {
            if (name != exportJob) return;
            if (phase_ == Phase::Proving) status_->setText(stage + "…");
            progress_->setRange(0, fraction < 0 ? 0 : 100);
            progress_->setValue(qRound(fraction * 100));
          });
  prepare();
}

void ExportDialog::layOut() {
  storeShapes_->setToolTip("Writes every tensor's shape into the file, for viewers and compilers that read them");
  status_->setWordWrap(false);
  stopOrRetry_->setProperty("role", "link");
  stopOrRetry_->setAutoDefault(false);
  progress_->setAccessibleName("Progress");
  progress_->setFixedWidth(120);
  auto* proofRow = new QHBoxLayout;
  proofRow->setSpacing(10);
  proofRow->addWidget(plainLabel("Checks", TextRole::Heading));
  proofRow->addWidget(status_, 1);
  proofRow->addWidget(progress_);
  proofRow->addWidget(stopOrRetry_);
  proofRow->addStrut(stopOrRetry_->sizeHint().height());

  auto* pathLabel = new QLabel("Save &as");
  pathLabel->setBuddy(path_);
  auto* pathRow = new QHBoxLayout;
  pathRow->addWidget(pathLabel);
  pathRow->addWidget(path_, 1);

  auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
  buttons->addButton(export_, QDialogButtonBox::AcceptRole);
  connect(buttons, &QDialogButtonBox::rejected, this, &ExportDialog::reject);
  export_->setObjectName("Export");
  auto* lastRow = new QHBoxLayout;
  lastRow->addWidget(storeShapes_);
  lastRow->addStretch();
  lastRow->addWidget(buttons);

  auto* column = new QVBoxLayout(this);
  column->setContentsMargins(18, 16, 18, 16);
  column->addWidget(changesTitle_);
  column->addWidget(framed(changes_), 1);
  column->addSpacing(6);
  column->addLayout(proofRow);
  column->addWidget(framed(proof_), 1);
  column->addSpacing(8);
  column->addLayout(pathRow);
  column->addWidget(problem_);
  column->addSpacing(8);
  column->addLayout(lastRow);
  problem_->hide();
  path_->setFocus();
  resize(660, 560);
}

QString ExportDialog::path() const {
  const QString typed = path_->path();
  const QFileInfo file(typed);
  return typed.isEmpty() || file.isDir() || !file.suffix().isEmpty() ? typed : typed + ".onnx";
}

void ExportDialog::reject() {
  document_.jobs().cancel(exportJob);
  QDialog::reject();
}

void ExportDialog::setPhase(Phase phase, const QString& status) {
  phase_ = phase;
  const bool ready = phase == Phase::Proven || phase == Phase::Unproven;
  status_->setText(status);
  progress_->setVisible(!ready);
  progress_->setRange(0, 0);
  stopOrRetry_->setText(phase == Phase::Proving ? "Stop" : "Check again");
  stopOrRetry_->setAccessibleName(phase == Phase::Proving ? "Stop the checks" : "Check again");
  stopOrRetry_->setVisible(phase == Phase::Proving || phase == Phase::Unproven);
  storeShapes_->setEnabled(phase != Phase::Saving);
  path_->setEnabled(phase != Phase::Saving);
  export_->setEnabled(ready && exported_);
  if (phase == Phase::Saving) return;
  // Enter must not export a model whose proof failed.
  export_->setText(phase == Phase::Unproven ? "&Export anyway" : "&Export");
  export_->setAutoDefault(phase != Phase::Unproven);
  export_->setDefault(phase != Phase::Unproven);
  export_->setProperty("role", phase == Phase::Unproven ? "" : "primary");
  export_->style()->polish(export_);
}

void ExportDialog::showProblem(const QString& text) {
  problem_->setText(text);
  problem_->show();
}

void ExportDialog::prepare() {
  edited_ = document_.model();
  exported_ = nullptr;
  proof_->setProof({});
  setPhase(Phase::Preparing, "Listing the changes…");
  const auto work = [original = document_.originalModel(), edited = edited_,
                     store = storeShapes_->isChecked()](const Progress&) {
    return (store ? storeInferredShapes().apply(edited) : edited).map([&](const ModelPtr& model) {
      return Prepared{model, describeChanges(*original, *model)};
    });
  };
  document_.jobs().start<Prepared>(exportJob, this, work, [this](Result<Prepared> prepared) {
    if (!prepared) return showProof(fail(prepared.error()));
    exported_ = prepared->model;
    const auto count = std::ssize(prepared->changes);
    changesTitle_->setText(count == 0 ? "No changes" : qs(counted(count, "change")));
    changes_->setChanges(std::move(prepared->changes));
    startProof();
  });
}

void ExportDialog::startProof() {
  setPhase(Phase::Proving, {});
  const ProofRequest request{document_.originalModel(),
                             exported_,
                             document_.feedPlan(),
                             document_.providerConfig(),
                             document_.isEditedByHand(),
                             {},
                             SampleSet::of(document_).samples()};
  document_.jobs().start<Proof>(
      exportJob, this,
      [worker = document_.worker(), request](const Progress& progress) { return prove(*worker, request, progress); },
      [this](const Result<Proof>& proof) { showProof(proof); });
}

void ExportDialog::showProof(const Result<Proof>& proof) {
  if (!proof) {
    proof_->setProof({.steps = {{"Whether the model works", ProofStep::Outcome::Skipped, proof.error().message}}});
    return setPhase(Phase::Unproven, {});
  }
  proof_->setProof(*proof);
  const AnalysisPtr analysis = document_.analysis();
  const QString provider = qs(analysis ? analysis->runtime.name : document_.providerConfig().spec());
  setPhase(proof->holds() ? Phase::Proven : Phase::Unproven, proofStatus(*proof, provider));
}

void ExportDialog::confirmAndSave() {
  const QString target = path();
  const QFileInfo file(target);
  if (target.isEmpty()) return showProblem("Type the name of the file to write.");
  if (file.isDir()) return showProblem(target + " is a folder: add the name of a file.");
  if (!file.absoluteDir().exists()) return showProblem("The folder " + file.absolutePath() + " does not exist.");
  if (const Result<> allowed = checkMaySave(this, target, MayReplace::Model); !allowed)
    return showProblem(qs(allowed.error().message));
  if (!file.exists() || (path_->wasBrowsed() && target == path_->path())) return save(target);

  const QString what = file == QFileInfo(document_.path()) ? " is the model that you opened." : " exists already.";
  auto* question = new QMessageBox(QMessageBox::NoIcon, "Replace the File?", file.fileName() + what + " Replace it?",
                                   QMessageBox::Cancel, this);
  question->setTextFormat(Qt::PlainText);
  question->setAttribute(Qt::WA_DeleteOnClose);
  connect(question->addButton("&Replace", QMessageBox::AcceptRole), &QPushButton::clicked, this,
          [this, target] { save(target); });
  question->setDefaultButton(QMessageBox::Cancel);
  question->open();
}

void ExportDialog::save(const QString& target) {
  const Phase before = phase_;
  const QString status = status_->text();
  problem_->hide();
  setPhase(Phase::Saving, "Saving…");
  document_.jobs().start<void>(
      exportJob, this,
      [model = exported_, path = target.toStdString()](const Progress& progress) {
        return saveModel(*model, path, progress);
      },
      [this, target, before, status](const Result<>& saved) {
        if (!saved) {
          setPhase(before, status);
          return showProblem(qs(saved.error().message));
        }
        accept();
        document_.markExported(edited_, target);
        emit document_.noticed("Exported " + target);
      });
}

}  // namespace onnxscope

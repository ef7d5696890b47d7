#include "app/panels/decoding/decode_dialog.h"

#include <QCheckBox>
#include <QComboBox>
#include <QFileInfo>
#include <QHBoxLayout>
#include <QLabel>
#include <QLineEdit>
#include <QSpinBox>

#include "app/document/document.h"
#include "app/document/provider_list.h"
#include "app/panels/decoding/bindings_table.h"
#include "app/panels/inputs/media_feeds.h"
#include "app/services/media/text.h"
#include "app/style/text.h"
#include "app/widgets/path_field.h"
#include "core/base/text.h"
#include "core/model/model.h"

namespace onnxscope {
namespace {

using decoding::Role;

const QString anotherModel = "Another model";

// 0 shows as `automatic`.
QSpinBox* countField(std::optional<int64_t> value, const QString& automatic) {
  auto* box = new QSpinBox;
  box->setRange(0, DecodeRequest::mostSteps);
  box->setSpecialValueText(automatic);
  box->setValue(static_cast<int>(value.value_or(0)));
  return box;
}

std::optional<int64_t> countIn(const QSpinBox* box) {
  return box->value() > 0 ? std::optional<int64_t>(box->value()) : std::nullopt;
}

// Empty if each input has a role or is fed.
std::string questionOnBindings(const DecodeRequest& request) {
  std::vector<std::string> names;
  for (const auto& [name, binding] : request.loop.inputs) {
    if (binding.isUnknown && !request.plan.given.contains(name)) names.push_back(name);
  }
  if (names.empty()) return {};
  return fmt::format("No role was found for {}. Click its row to choose one, or feed it.", listed(names));
}

struct Outlook {
  DecodeRequest request;
  Result<Timeline> planned;
};

}  // namespace

DecodeDialog::DecodeDialog(Document& document, DecodeRequest base, const DecodeChoices& initial, QWidget* parent)
    : FormDialog(parent, "Decode", "Run the model step by step, feeding each step from the one before", "Decode"),
      base_(std::move(base)),
      corrections_(initial.corrections) {
  base_.loop = decoding::findLoop(*base_.model, *base_.symbolic).value();
  addStartFields(initial);
  addComparisonFields(document, initial);
  bindings_ =
      new BindingsTable([this](const std::string& name, const std::string& binding) { correct(name, binding); });
  addRow(bindings_);
  forecast_ = addHint({});
  forecast_->setAccessibleName("Forecast");
  forecast_->setMinimumHeight(2 * forecast_->fontMetrics().lineSpacing());
  forecast_->setAlignment(Qt::AlignTop);
  showFields(base_.loop);

  typing_.setSingleShot(true);
  typing_.setInterval(500);
  connect(&typing_, &QTimer::timeout, this, &DecodeDialog::lookAhead);
  for (QLineEdit* line : {text_, tokenIds_, encoder_->line(), input_->line()})
    connect(line, &QLineEdit::textChanged, &typing_, qOverload<>(&QTimer::start));
  for (QSpinBox* box : {steps_, chunk_, overlap_})
    connect(box, &QSpinBox::valueChanged, this, [this] { typing_.start(); });
  connect(&document, &Document::modelChanged, this, &QDialog::reject);
  const bool startsFromFile = !initial.encoder.empty() || !base_.loop.has(Role::Tokens);
  (startsFromFile ? input_->line() : hasTokenizer(*base_.model) ? text_ : tokenIds_)->setFocus();
  lookAhead();
}

void DecodeDialog::addStartFields(const DecodeChoices& initial) {
  const QString folder = QFileInfo(qs(base_.model->path())).path();
  encoder_ = new PathField("Encoder", PathField::Purpose::Open, folder, "ONNX models (*.onnx)");
  encoder_->line()->setText(qs(initial.encoder));
  addRow("Encoder", encoder_);
  input_ =
      new PathField("Input file", PathField::Purpose::Open, folder,
                    "Sound, pictures and feeds (" + soundPatterns + " *.png *.jpg *.jpeg *.npz *.npy);;All files (*)");
  input_->line()->setText(qs(initial.input));
  input_->line()->setPlaceholderText("Sound, a picture or an npz");
  addRow("Input file", input_);
  text_ = addLine("Text", qs(initial.text));
  tokenIds_ = addLine("Token ids", qs(initial.tokenIds));
  const bool isFed = base_.plan.given.contains(base_.loop.inputWith(Role::Tokens));
  const QString otherwise = isFed ? "The tokens that are fed now" : "The model's first token";
  text_->setPlaceholderText(otherwise);
  tokenIds_->setPlaceholderText(hasTokenizer(*base_.model) ? "In place of the text, such as 1, 15, 43" : otherwise);
  steps_ = countField(initial.steps,
                      base_.loop.has(Role::Stream) ? "All of the signal" : QString::number(DecodeRequest::usualSteps));
  addRow("Steps", steps_);
  chunk_ = countField(initial.chunk, "What the model takes, or 512 samples");
  addRow("Chunk", chunk_);
  overlap_ = countField(initial.overlap, "None");
  addRow("Overlap", overlap_);
}

void DecodeDialog::addComparisonFields(Document& document, const DecodeChoices& initial) {
  against_ = addChoice("Compare with", {"Nothing", anotherModel});
  for (const auto& [title, spec] : document.providerList().choices()) {
    if (spec != base_.config.spec()) against_->addItem(qs(title), qs(spec));
  }
  if (!initial.otherProvider.empty())
    against_->setCurrentIndex(std::max(against_->findData(qs(initial.otherProvider)), 0));
  if (!initial.otherModel.empty()) against_->setCurrentText(anotherModel);
  otherModel_ =
      new PathField("Other model", PathField::Purpose::Open, QFileInfo(document.path()).path(), "ONNX models (*.onnx)");
  otherModel_->line()->setText(qs(initial.otherModel));
  addRow("Other model", otherModel_);
  const auto showOtherModel = [this] { setRowVisible(otherModel_, against_->currentText() == anotherModel); };
  connect(against_, &QComboBox::currentIndexChanged, this, showOtherModel);
  showOtherModel();

  auto* switches = new QWidget;
  auto* row = new QHBoxLayout(switches);
  row->setContentsMargins({});
  row->setSpacing(18);
  row->addWidget(stopsAtEnd_ = new QCheckBox("Stop at the end token"));
  row->addWidget(checksCache_ = new QCheckBox("Check the cache against one pass"), 1);
  stopsAtEnd_->setChecked(initial.stopsAtEnd);
  checksCache_->setChecked(initial.checksCache);
  addRow(switches);
}

void DecodeDialog::showFields(const decoding::Loop& loop) {
  const bool hasTokens = loop.has(Role::Tokens);
  const bool mayHaveEncoder =
      hasTokens && (loop.has(Role::Fixed) || loop.has(Role::Encoder) || !encoder_->path().isEmpty());
  setRowVisible(encoder_, mayHaveEncoder);
  setRowVisible(input_, mayHaveEncoder || loop.has(Role::Stream));
  setRowVisible(text_, hasTokens && (hasTokenizer(*base_.model) || !text_->text().isEmpty()));
  setRowVisible(tokenIds_, hasTokens);
  for (QSpinBox* box : {chunk_, overlap_}) setRowVisible(box, loop.has(Role::Stream));
  setRowVisible(stopsAtEnd_->parentWidget(), hasTokens);
  checksCache_->setEnabled(loop.has(Role::Cache));
  bindings_->setLoop(base_.model, base_.encoder, loop);
}

DecodeChoices DecodeDialog::choices() const {
  return {.text = text_->text().toStdString(),
          .tokenIds = tokenIds_->text().toStdString(),
          .encoder = encoder_->path().toStdString(),
          .input = input_->path().toStdString(),
          .otherModel = against_->currentText() == anotherModel ? otherModel_->path().toStdString() : "",
          .otherProvider = against_->currentData().toString().toStdString(),
          .steps = countIn(steps_),
          .chunk = countIn(chunk_),
          .overlap = overlap_->value(),
          .stopsAtEnd = stopsAtEnd_->isChecked(),
          .checksCache = checksCache_->isChecked(),
          .corrections = corrections_};
}

void DecodeDialog::correct(const std::string& name, const std::string& binding) {
  std::erase_if(corrections_,
                [&](const auto& old) { return binding == "logits" ? old.second == binding : old.first == name; });
  corrections_.emplace_back(name, binding);
  lookAhead();
}

void DecodeDialog::lookAhead() {
  DecodeChoices quick = choices();
  quick.input.clear();
  quick.otherModel.clear();
  const auto work = [base = base_, quick](const Progress& progress) {
    std::vector<std::string> remarks;
    return requestWith(base, quick, remarks, progress).map([&](const DecodeRequest& request) {
      return Outlook{request, planLoop(request, progress)};
    });
  };
  lookingAhead_.start<Outlook>(work, [this](const Result<Outlook>& outlook) {
    const auto say = [this](const std::string& text, TextRole role) {
      forecast_->setText(qs(printable(text)).left(400));
      setTextRole(forecast_, role);
    };
    if (!outlook) return say(outlook.error().message, TextRole::Warning);
    base_.encoder = outlook->request.encoder;
    showFields(outlook->request.loop);
    const std::string question = outlook->request.loop.canStep() ? questionOnBindings(outlook->request) : "";
    if (!outlook->planned && !question.empty()) {
      // The input file is not read for this look ahead.
      const bool mayBeInFile = !input_->path().isEmpty() && !outlook->request.encoder;
      if (mayBeInFile)
        return say("The inputs with no role must get their values from the input file.", TextRole::Muted);
      return say(question, TextRole::Warning);
    }
    if (!outlook->planned) return say(outlook->planned.error().message, TextRole::Warning);
    const Timeline& planned = *outlook->planned;
    if (!planned.forecast)
      return say("No failure is foreseen from the sizes of these steps. Not all values were checked.", TextRole::Muted);
    say(planned.forecastText(), planned.forecast->step <= planned.plannedSteps ? TextRole::Warning : TextRole::Muted);
  });
}

void DecodeDialog::accept() {
  if (const auto ids = parseTokenIds(tokenIds_->text().toStdString()); !ids) return showProblem(ids.error());
  if (against_->currentText() == anotherModel && otherModel_->path().isEmpty())
    return showProblem({"Choose the model to compare with."});
  QDialog::accept();
}

}  // namespace onnxscope

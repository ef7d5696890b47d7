#include <QComboBox>
#include <QHBoxLayout>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>
#include <QPushButton>

#include "app/document/document.h"
#include "app/document/job_list.h"
#include "app/document/sample_set.h"
#include "app/panels/convert_page.h"
#include "app/style/actions.h"
#include "app/style/text.h"
#include "app/widgets/form_dialog.h"
#include "app/window/features/features.h"
#include "app/window/workbench.h"
#include "core/base/text.h"
#include "providers/api/runtime_choice.h"

namespace onnxscope {
namespace {

const QString convertJob = "Converting";
constexpr const char* convertCancelled = "Convert was cancelled, because the model changed.";

class ConvertDialog : public FormDialog {
 public:
  using Start = std::function<void(ElementType, Quality)>;

  ConvertDialog(Workbench& workbench, Start start)
      : FormDialog(workbench.window(), "Convert", "Convert to a smaller type", "Convert"),
        document_(workbench.document()),
        start_(std::move(start)),
        type_(addChoice(
            "To", {"float16: half the size, and faster on a GPU", "int8: a quarter of the size, and faster on a CPU"})),
        decibels_(addLine("Signal to noise, dB")),
        cosine_(addLine("Cosine")),
        samples_(plainLabel({})) {
    addHint("The accuracy to keep. With both left empty, it keeps the default, and more where that costs little.");
    auto* load = new QPushButton("Load a Folder…");
    load->setAutoDefault(false);
    connect(load, &QPushButton::clicked, findAction(*workbench.window(), "samples.load"), &QAction::trigger);
    auto* row = new QWidget;
    auto* layout = new QHBoxLayout(row);
    layout->setContentsMargins({});
    layout->addWidget(samples_, 1);
    layout->addWidget(load);
    addRow("Samples", row);
    connect(type_, &QComboBox::currentIndexChanged, this, &ConvertDialog::describe);
    connect(&SampleSet::of(document_), &SampleSet::changed, this, &ConvertDialog::describe);
    describe();
    type_->setFocus();
  }

  void accept() override {
    const Result<Quality> quality = typedQuality();
    if (!quality) return showProblem(quality.error());
    start_(type(), *quality);
    FormDialog::accept();
  }

 private:
  ElementType type() const { return type_->currentIndex() == 0 ? ElementType::Float16 : ElementType::Int8; }

  void describe() {
    const Quality usual = defaultQuality(type());
    decibels_->setPlaceholderText(usual.snrDb ? QString::number(*usual.snrDb) : "any");
    cosine_->setPlaceholderText(usual.cosine ? QString::number(*usual.cosine) : "any");
    const auto count = static_cast<int64_t>(SampleSet::of(document_).size());
    samples_->setText(count > 0 ? qs(counted(count, "sample") + ", of which some are held back to judge the result")
                                : "None, so it uses only the current inputs");
  }

  Result<Quality> typedQuality() const {
    Quality quality;
    for (const auto& [line, figure] : {std::pair(decibels_, &quality.snrDb), std::pair(cosine_, &quality.cosine)}) {
      const QString text = line->text().trimmed();
      if (text.isEmpty()) continue;
      bool isNumber = false;
      *figure = QString(text).replace(',', '.').toDouble(&isNumber);
      if (!isNumber) return fail("\"{}\" is not a number.", text.toStdString());
    }
    return checkQuality(quality).map([&] { return quality; });
  }

  Document& document_;
  Start start_;
  QComboBox* type_;
  QLineEdit* decibels_;
  QLineEdit* cosine_;
  QLabel* samples_;
};

// Converts and judges in the background, and makes the result one undo step.
class Converter : public QObject {
 public:
  explicit Converter(Workbench& workbench)
      : QObject(workbench.window()), workbench_(workbench), document_(workbench.document()) {
    connect(&document_, &Document::modelChanged, this, [this] {
      if (!document_.jobs().isRunning(convertJob)) return;
      document_.jobs().cancel(convertJob);
      emit document_.noticed(convertCancelled);
    });
  }

  void ask() { (new ConvertDialog(workbench_, std::bind_front(&Converter::start, this)))->open(); }

 private:
  void start(ElementType to, const Quality& quality) {
    document_.whenAnalysed(this, [=, this](const AnalysisPtr& analysis) {
      const ConvertRequest request{.model = analysis->model,
                                   .to = to,
                                   .samples = SampleSet::of(document_).samples(),
                                   .plan = analysis->plan,
                                   .quality = quality,
                                   .config = preferringBundled(document_.providerConfig())};
      // A worker of its own gives its memory back afterwards, and leaves Run free meanwhile.
      const auto convert = [request](const Progress& progress) {
        Worker worker;
        return convertModel(worker, request, progress);
      };
      document_.jobs().start<ConvertedModel>(convertJob, this, convert, std::bind_front(&Converter::finish, this));
    });
  }

  void finish(const Result<ConvertedModel>& result) {
    if (!result) return emit document_.failed(qs(result.error().message));
    const ModelPtr original = document_.model();
    const ModelPtr converted = result->model;
    if (!converted) return show(original, *result);
    const auto replace = [original, converted](const ModelPtr& current) -> Result<ModelPtr> {
      if (current != original) return fail("{}", convertCancelled);
      return converted;
    };
    // As by hand, since it changes the outputs on purpose.
    document_.apply({fmt::format("Convert to {}", typeName(result->to)), replace}, Document::EditOrigin::Hand);
    document_.whenAnalysed(this, [=, this, shown = *result](const AnalysisPtr& analysis) {
      if (analysis->model == converted) show(original, shown);
    });
  }

  void show(const ModelPtr& original, const ConvertedModel& result) {
    if (page_ == nullptr) {
      page_ =
          new ConvertPage(document_, [this](const QString& id) { findAction(*workbench_.window(), id)->trigger(); });
      workbench_.addPanel(page_, "Convert");
    }
    page_->setResult(original, result);
    workbench_.showPanel(page_);
  }

  Workbench& workbench_;
  Document& document_;
  ConvertPage* page_ = nullptr;
};

}  // namespace

void addConverting(Workbench& workbench) {
  auto* converter = new Converter(workbench);
  workbench.addAction(
      "edit.convert", workbench.menu(Workbench::Menu::Edit), "Convert to float1&6 or int8…", {},
      [converter] { converter->ask(); }, [&workbench] { return !workbench.document().jobs().isRunning(convertJob); });
}

}  // namespace onnxscope

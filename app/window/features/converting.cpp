#include <QComboBox>
#include <QHBoxLayout>
#include <QLabel>
#include <QMenu>
#include <QPushButton>

#include "app/document/document.h"
#include "app/document/sample_set.h"
#include "app/panels/convert_page.h"
#include "app/style/actions.h"
#include "app/style/text.h"
#include "app/widgets/form_dialog.h"
#include "app/window/editing/quality_fields.h"
#include "app/window/features/features.h"
#include "app/window/features/whole_model_edit.h"
#include "app/window/workbench.h"
#include "core/base/text.h"
#include "providers/api/runtime_choice.h"

namespace onnxscope {
namespace {

class ConvertDialog : public FormDialog {
 public:
  using Start = std::function<void(ElementType, Quality)>;

  ConvertDialog(Workbench& workbench, Start start)
      : FormDialog(workbench.window(), "Convert", "Convert to a smaller type", "Convert"),
        document_(workbench.document()),
        start_(std::move(start)),
        type_(addChoice(
            "To", {"float16: half the size, and faster on a GPU", "int8: a quarter of the size, and faster on a CPU"})),
        quality_(*this),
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
    const Result<Quality> quality = quality_.quality();
    if (!quality) return showProblem(quality.error());
    start_(type(), *quality);
    FormDialog::accept();
  }

 private:
  ElementType type() const { return type_->currentIndex() == 0 ? ElementType::Float16 : ElementType::Int8; }

  void describe() {
    quality_.setPlaceholders(defaultQuality(type()));
    const auto count = static_cast<int64_t>(SampleSet::of(document_).size());
    samples_->setText(count > 0 ? qs(counted(count, "sample") + ", of which some are held back to judge the result")
                                : "None, so it uses only the current inputs");
  }

  Document& document_;
  Start start_;
  QComboBox* type_;
  QualityFields quality_;
  QLabel* samples_;
};

void startConverting(Document& document, WholeModelEdit<ConvertPage>& edit, ElementType to, const Quality& quality) {
  document.whenAnalysed(&edit, [&document, &edit, to, quality](const AnalysisPtr& analysis) {
    const ConvertRequest request{.model = analysis->model,
                                 .to = to,
                                 .samples = SampleSet::of(document).samples(),
                                 .plan = analysis->plan,
                                 .quality = quality,
                                 .config = preferringBundled(document.providerConfig())};
    edit.start(fmt::format("Convert to {}", typeName(to)), [request](const Progress& progress) {
      // A worker of its own gives its memory back afterwards, and leaves Run free meanwhile.
      Worker worker;
      return convertModel(worker, request, progress);
    });
  });
}

}  // namespace

void addConverting(Workbench& workbench) {
  // As by hand, since it changes the outputs on purpose.
  auto* edit = new WholeModelEdit<ConvertPage>(workbench, "Convert", "Converting", Document::EditOrigin::Hand);
  const auto ask = [&workbench, edit] {
    const auto start = std::bind_front(startConverting, std::ref(workbench.document()), std::ref(*edit));
    (new ConvertDialog(workbench, start))->open();
  };
  workbench.addAction("edit.convert", workbench.menu(Workbench::Menu::Edit), "Convert to float1&6 or int8…", {}, ask,
                      [edit] { return !edit->isRunning(); });
}

}  // namespace onnxscope

#include "app/panels/readings/output_viewer.h"

#include <QBoxLayout>
#include <QButtonGroup>
#include <QFileInfo>
#include <QStackedWidget>
#include <QToolButton>

#include "app/document/document.h"
#include "app/panels/readings/reading_pages.h"
#include "app/style/text.h"
#include "app/widgets/file_prompt.h"
#include "app/widgets/tensor_viewer.h"

namespace onnxscope {
namespace {

// In the order of readings::View.
const QStringList viewTitles{"Classes", "Text", "Boxes", "Mask", "Sound", "Numbers"};
const int numbersChoice = static_cast<int>(viewTitles.size()) - 1;

}  // namespace

OutputViewer::OutputViewer(Document& document)
    : document_(document),
      bar_(new QWidget),
      buttons_(new QButtonGroup(this)),
      pages_(new QStackedWidget),
      numbers_(new TensorViewer) {
  // At the side, since the panel has width to spare and no height.
  auto* column = new QVBoxLayout(bar_);
  column->setContentsMargins(6, 6, 0, 6);
  column->setSpacing(2);
  for (int choice = 0; choice < viewTitles.size(); ++choice) {
    auto* button = new QToolButton;
    button->setText(viewTitles[choice]);
    button->setCheckable(true);
    button->setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Fixed);
    buttons_->addButton(button, choice);
    column->addWidget(button);
  }
  column->addStretch();
  pages_->addWidget(numbers_);
  auto* row = new QHBoxLayout(this);
  row->setContentsMargins({});
  row->setSpacing(0);
  row->addWidget(bar_);
  row->addWidget(pages_, 1);
  connect(buttons_, &QButtonGroup::idClicked, this,
          [this](int choice) { showView(choices_[subject_.output] = choice); });
  connect(&document, &Document::opened, this, [this] {
    labels_.reset();
    choices_.clear();
  });
}

void OutputViewer::clear() {
  subject_ = {};
  numbers_->setMessage({});
  if (reading_ != nullptr) std::exchange(reading_, nullptr)->deleteLater();
}

void OutputViewer::setOutput(const std::string& name) {
  const DiagnosedRun& run = *document_.lastRun();
  if (!labels_) {
    const Result<Labels> labels = labelsOf(*run.analysis->model);
    if (!labels) emit document_.noticed(qs(labels.error().message));
    labels_ = labels.value_or(Labels());
  }
  subject_ = {run.analysis->model, run.analysis->plan.given, run.result.outputs, name, *labels_};
  const std::vector<readings::View> views = readings::possibleViews(subject_);
  const auto isOffered = [&](int choice) {
    return choice == numbersChoice || std::ranges::count(views, static_cast<readings::View>(choice)) > 0;
  };
  for (int choice = 0; choice < viewTitles.size(); ++choice) buttons_->button(choice)->setVisible(isOffered(choice));
  bar_->setVisible(!views.empty());
  const std::optional<readings::View> likely = readings::likelyView(subject_);
  if (likely) static_cast<QBoxLayout*>(bar_->layout())->insertWidget(0, buttons_->button(static_cast<int>(*likely)));
  const auto chosen = choices_.find(name);
  showView(chosen != choices_.end() && isOffered(chosen->second) ? chosen->second
           : likely                                              ? static_cast<int>(*likely)
                                                                 : numbersChoice);
}

void OutputViewer::showView(int choice) {
  buttons_->button(choice)->setChecked(true);
  // One of its own links may have led here.
  if (reading_ != nullptr) {
    pages_->removeWidget(reading_);
    std::exchange(reading_, nullptr)->deleteLater();
  }
  if (choice == numbersChoice) return numbers_->setDatum(qs(subject_.output), subject_.outputs.at(subject_.output));
  reading_ = makeReadingPage(document_, subject_, static_cast<readings::View>(choice), [this] { chooseLabels(); });
  pages_->setCurrentIndex(pages_->addWidget(reading_));
}

void OutputViewer::chooseLabels() {
  askForFile(this, "Choose the Labels", "Labels (*.txt *.json *.names);;All files (*)",
             QFileInfo(document_.path()).path(), [this](const QString& path) {
               const Result<Labels> labels = readLabels(path.toStdString());
               if (!labels) return emit document_.failed(qs(labels.error().message));
               labels_ = subject_.labels = *labels;
               if (subject_.model) showView(buttons_->checkedId());
             });
}

}  // namespace onnxscope

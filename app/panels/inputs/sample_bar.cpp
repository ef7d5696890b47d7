#include "app/panels/inputs/sample_bar.h"

#include <QComboBox>
#include <QFileInfo>
#include <QHBoxLayout>
#include <QLabel>
#include <QPushButton>
#include <QToolButton>

#include <algorithm>

#include "app/document/document.h"
#include "app/document/job_list.h"
#include "app/document/sample_set.h"
#include "app/panels/diagnostic_look.h"
#include "app/style/controls.h"
#include "app/widgets/feeds/image_dialog.h"
#include "core/base/text.h"
#include "core/feeds/feed_files.h"
#include "core/tensor/npy.h"

namespace onnxscope {
namespace {

bool shareAnArray(const QString& first, const QString& second) {
  const auto a = NpzReader::open(first.toStdString());
  const auto b = NpzReader::open(second.toStdString());
  return a && b && std::ranges::any_of(a->names(), [&](const std::string& name) { return b->contains(name); });
}

void useSamples(Document& document, const std::vector<std::string>& paths, Samples::Reader reader) {
  Result<Samples> samples = Samples::open(paths, std::move(reader));
  if (!samples) return emit document.failed(qs(printable(samples.error().message)));
  SampleSet::of(document).use(std::move(*samples));
}

Samples::Reader readerWithImages(const ModelPtr& model, ValueId input, const ImageOptions& options) {
  return [=](const Model& current, const std::string& path) -> Result<NamedData> {
    if (!isImageFile(path)) return readFeeds(current, path);
    return readImage(path)
        .and_then([&](const QImage& image) { return imageTensor(image, options, *model, input); })
        .map([&](Tensor tensor) { return NamedData{{model->value(input).name, std::move(tensor)}}; });
  };
}

}  // namespace

SampleBar::SampleBar(Document& document)
    : set_(SampleSet::of(document)),
      previous_(iconButton("go-previous", "Previous sample", [this] { set_.select(set_.current() - 1); })),
      names_(new QComboBox),
      next_(iconButton("go-next", "Next sample", [this] { set_.select(set_.current() + 1); })),
      position_(plainLabel({}, TextRole::Muted)) {
  setAccessibleName("Samples");
  names_->setAccessibleName("Sample");
  names_->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
  names_->setMinimumContentsLength(6);
  position_->setWordWrap(false);
  auto* stepper = new QHBoxLayout;
  stepper->setContentsMargins(6, 6, 6, 0);
  stepper->setSpacing(2);
  stepper->addWidget(previous_);
  stepper->addWidget(names_, 1);
  stepper->addWidget(next_);
  auto* actions = new QHBoxLayout;
  actions->setContentsMargins(12, 0, 6, 3);
  actions->addWidget(position_, 1);
  actions->addWidget(linkButton("Run All", [this] { set_.runAll(); }));
  actions->addWidget(iconButton("close", "Keep only this sample", [this] { set_.clear(); }));
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins({});
  layout->setSpacing(2);
  layout->addLayout(stepper);
  layout->addLayout(actions);
  layout->addWidget(horizontalRule());

  connect(names_, &QComboBox::activated, this, [this](int index) { set_.select(index); });
  connect(&set_, &SampleSet::changed, this, &SampleBar::showNames);
  connect(&set_, &SampleSet::currentChanged, this, &SampleBar::showCurrent);
  connect(&set_, &SampleSet::runsChanged, this, &SampleBar::showProblems);
  // Until it has a parent, showing it would open a window.
  hide();
  QMetaObject::invokeMethod(this, &SampleBar::showNames, Qt::QueuedConnection);
}

void SampleBar::showNames() {
  QStringList names;
  for (size_t index = 0; index < set_.size(); ++index) names << qs(printable(set_.name(index)));
  names_->clear();
  names_->addItems(names);
  setVisible(!names.empty());
  showCurrent();
}

void SampleBar::showCurrent() {
  names_->setCurrentIndex(static_cast<int>(set_.current()));
  previous_->setEnabled(set_.current() > 0);
  next_->setEnabled(set_.current() + 1 < set_.size());
  position_->setText(QString("Sample %L1 of %L2").arg(set_.current() + 1).arg(set_.size()));
}

void SampleBar::showProblems() {
  const std::vector<SampleRun>& runs = set_.runs().runs;
  const QIcon failed = statusIcon("error");
  for (int index = 0; index < names_->count(); ++index) {
    const std::string problem = index < std::ssize(runs) ? runs[index].problem : "";
    if (problem.empty() && names_->itemIcon(index).isNull()) continue;
    names_->setItemIcon(index, problem.empty() ? QIcon() : failed);
    names_->setItemData(index, problem.empty() ? QString() : plainToolTip(qs(printable(problem))), Qt::ToolTipRole);
  }
}

bool areSamples(const Document& document, const QStringList& paths) {
  if (!document.model() || paths.empty()) return false;
  if (paths.size() == 1) {
    const std::vector<std::string> inFolder = samplesIn(paths.front().toStdString());
    const bool isTestDataSet = QFileInfo::exists(paths.front() + "/input_0.pb");
    return !inFolder.empty() && !isTestDataSet && (inFolder.size() > 1 || !QFileInfo(qs(inFolder.front())).isDir());
  }
  const auto all = [&](const auto& holds) { return std::ranges::all_of(paths, holds); };
  const auto endsIn = [](const char* ending) {
    return [ending](const QString& path) { return path.endsWith(ending, Qt::CaseInsensitive); };
  };
  if (all(endsIn(".npz"))) return shareAnArray(paths[0], paths[1]);
  if (all(endsIn(".npy"))) return document.model()->feedInputs().size() == 1;
  return all([](const QString& path) { return isImageFile(path.toStdString()) || QFileInfo(path).isDir(); });
}

void feedSamples(Document& document, const QStringList& paths, QWidget* parent) {
  std::vector<std::string> given;
  for (const QString& path : paths) given.push_back(path.toStdString());
  const Samples listed = Samples::open(given).value_or(Samples());
  size_t image = 0;
  while (image < listed.size() && !isImageFile(listed.path(image))) ++image;
  if (image == listed.size()) return useSamples(document, given, {});

  const ModelPtr model = document.model();
  const Result<ValueId> input = imageInputOf(*model);
  if (!input) return emit document.failed(qs(input.error().message));
  document.jobs().start<QImage>(
      "Reading the first image", parent, [path = listed.path(image)](const Progress&) { return readImage(path); },
      [&document, given, model, parent, input = *input](const Result<QImage>& first) {
        if (!first) return emit document.failed(qs(first.error().message));
        auto* dialog = new ImageDialog(model, input, *first, parent);
        QObject::connect(dialog, &QDialog::accepted, &document, [&document, given, model, input, dialog] {
          useSamples(document, given, readerWithImages(model, input, dialog->options()));
        });
        dialog->open();
      });
}

}  // namespace onnxscope

#include "app/panels/investigation/value_pair_dialog.h"

#include <QLabel>
#include <QSplitter>
#include <QVBoxLayout>

#include "app/document/document.h"
#include "app/document/job_list.h"
#include "app/style/controls.h"
#include "app/style/text.h"
#include "app/widgets/tensor_viewer.h"
#include "core/base/text.h"
#include "core/model/model.h"

namespace onnxscope {
namespace {

struct Fetched {
  ValuePair pair;
  Result<Tensor> gaps;
  std::string summary;
};

}  // namespace

ValuePairDialog::ValuePairDialog(Document& document, std::shared_ptr<const Comparison> comparison, QWidget* parent)
    : QDialog(parent),
      document_(document),
      comparison_(std::move(comparison)),
      summary_(plainLabel({}, TextRole::Heading)),
      reference_(new TensorViewer),
      actual_(new TensorViewer),
      difference_(new TensorViewer) {
  setObjectName("Side by Side");
  setWindowTitle(objectName());
  resize(1140, 520);
  auto* splitter = new QSplitter;
  splitter->setChildrenCollapsible(false);
  for (const auto& [viewer, name] :
       {std::pair(reference_, "Reference"), {actual_, "Actual"}, {difference_, "Difference"}}) {
    viewer->setAccessibleName(name);
    paintAsSurface(viewer);
    splitter->addWidget(viewer);
  }
  splitter->setSizes({380, 380, 380});
  summary_->setContentsMargins(12, 10, 12, 10);
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins({});
  layout->setSpacing(0);
  layout->addWidget(summary_);
  layout->addWidget(splitter, 1);
}

void ValuePairDialog::showValue(ValueId value) {
  const QString name = qs(printable(comparison_->model->value(value).name));
  summary_->setText(name);
  for (TensorViewer* viewer : {reference_, actual_, difference_}) viewer->setMessage("Fetching…");
  const auto fetch = [comparison = comparison_, value](const Progress& progress) {
    return comparison->valuesOf(value, progress).map([&](const ValuePair& pair) {
      return Fetched{pair, subtract(pair),
                     differenceBetween(pair.reference, pair.actual, comparison->tolerance).text()};
    });
  };
  document_.jobs().start<Fetched>("Fetching both values", this, fetch, [this, name](const Result<Fetched>& fetched) {
    if (!fetched) {
      for (TensorViewer* viewer : {reference_, actual_, difference_}) viewer->setMessage(qs(fetched.error().message));
      return;
    }
    summary_->setText(name + ": " + qs(printable(fetched->summary)));
    reference_->setDatum(qs("A: " + comparison_->referenceName), fetched->pair.reference);
    actual_->setDatum(qs("B: " + comparison_->actualName), fetched->pair.actual);
    if (fetched->gaps)
      difference_->setDatum("B − A", *fetched->gaps);
    else
      difference_->setMessage(qs(fetched->gaps.error().message));
  });
  show();
}

}  // namespace onnxscope

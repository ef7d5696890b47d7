#include "app/document/costs.h"

#include "app/document/document.h"

namespace onnxscope {

Costs::Costs(Document& document) : QObject(&document), document_(document) {
  connect(&document, &Document::modelChanged, this, [this] {
    counting_.cancel();
    cost_ = nullptr;
    profile_ = nullptr;
    emit costChanged();
  });
  connect(&document, &Document::analysisChanged, this, &Costs::count);
  for (const auto signal : {&Document::feedsChanged, &Document::providerChanged}) {
    connect(&document, signal, this, [this] { setProfile(nullptr); });
  }
}

void Costs::setProfile(std::shared_ptr<const Profile> profile) {
  if (profile == profile_) return;
  profile_ = std::move(profile);
  emit profileChanged();
}

void Costs::count() {
  counting_.start<ModelCostPtr>(
      [analysis = document_.analysis()](const Progress& progress) {
        return costOf(analysis->model, analysis->symbolic, analysis->concrete, analysis->feedShapes.sizes, progress);
      },
      [this](const Result<ModelCostPtr>& cost) {
        cost_ = cost.value_or(nullptr);
        emit costChanged();
      });
}

}  // namespace onnxscope

#include "moc_costs.cpp"

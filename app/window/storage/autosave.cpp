#include "app/window/storage/autosave.h"

#include "app/document/document.h"
#include "app/panels/investigation/new_window.h"
#include "app/style/text.h"
#include "app/window/notice_bar.h"
#include "app/window/storage/preferences.h"
#include "app/window/storage/stored_edits.h"

namespace onnxscope {
namespace {

const QString recoverChoice = "Recover Them";

}  // namespace

Autosave::Autosave(Document& document, NoticeBar& notices) : document_(document), notices_(notices), feeds_(document) {
  connect(&document_, &Document::providerChosen, this,
          [this] { preferences::setProvider(document_.providerConfig()); });
  connect(&document_, &Document::opened, this, &Autosave::followOpenedModel);
  connect(&document_, &Document::modelChanged, this, &Autosave::saveEdits);
  connect(&document_, &Document::exported, this, &Autosave::saveEdits);
  // Edits that could not be recovered stay on offer.
  const auto offerAgain = [this] {
    if (recovered_) offerRecovery();
  };
  connect(&document_, &Document::failed, this, offerAgain);
  connect(&document_, &Document::stopped, this, offerAgain);
}

void Autosave::followOpenedModel() {
  // Only now, since the edits stay in the window if the other file cannot be read.
  forgetEdits();
  notices_.withdraw(recoverChoice);
  abandoned_.reset();
  recovered_.reset();
  path_ = isTemporaryModel(document_.path()) ? QString() : document_.path();
  feeds_.follow(path_);
  if (path_.isEmpty()) return;
  preferences::addRecentFile(path_);
  findAbandonedEdits();
}

void Autosave::saveEdits() {
  if (path_.isEmpty() || !document_.isModified()) return forgetEdits();
  if (!own_) own_ = StoredEdits::create(path_);
  writer_.replace([this, own = own_, original = document_.originalModel(), model = document_.model()] {
    const Result<> saved = own->write(*original, *model);
    lastWriteWorked_ = saved.has_value();
    if (saved) return;
    QMetaObject::invokeMethod(this, [this, why = saved.error().message] {
      emit document_.noticed("These edits would not survive a crash: " + qs(why));
    });
  });
  if (!recovered_ || recovered_->load() != document_.model()) return;
  // The recovered edits are this window's own now.
  recovered_.reset();
  notices_.withdraw(recoverChoice);
  writer_.then([this, old = std::exchange(abandoned_, {})] {
    if (lastWriteWorked_) old->remove();
  });
  findAbandonedEdits();
}

void Autosave::forgetEdits() {
  if (own_) writer_.then([own = std::exchange(own_, {})] { own->remove(); });
}

// Each crash leaves edits of its own. They are offered one after another, and stay until they are recovered or
// discarded.
void Autosave::findAbandonedEdits() {
  writer_.then([this, path = path_] {
    QMetaObject::invokeMethod(this, [this, path, found = StoredEdits::claimAbandoned(path)] {
      if (!found || path != path_ || abandoned_) return;
      abandoned_ = found;
      offerRecovery();
    });
  });
}

void Autosave::offerRecovery() {
  const bool areOlder = abandoned_->areOlderThan(*document_.originalModel());
  const QString remark = areOlder ? " They were made to an older version of it." : "";
  notices_.offer(
      "Edits to this model were never exported." + remark, recoverChoice, [this] { recover(); },
      [this] { discardAbandonedEdits(); });
}

void Autosave::recover() {
  recovered_ = std::make_shared<std::atomic<ModelPtr>>();
  const Edit edit = abandoned_->recovery({.followLinks = document_.followsLinks()});
  document_.apply({edit.title, [edit, recovered = recovered_](const ModelPtr& model) {
                     Result<ModelPtr> result = edit.apply(model);
                     if (result) *recovered = *result;
                     return result;
                   }});
}

void Autosave::discardAbandonedEdits() {
  recovered_.reset();
  writer_.then([old = std::exchange(abandoned_, {})] { old->remove(); });
  findAbandonedEdits();
}

}  // namespace onnxscope

#include "app/panels/inputs/media_feeds.h"

#include <QFileInfo>
#include <QLineEdit>

#include "app/document/document.h"
#include "app/document/job_list.h"
#include "app/services/media/sound.h"
#include "app/services/media/text.h"
#include "app/services/plan_edits.h"
#include "app/style/text.h"
#include "app/widgets/form_dialog.h"
#include "core/feeds/decoding/bindings.h"

namespace onnxscope {
namespace {

struct MadeFeeds {
  NamedData data;
  std::string remark;
};

// As Document::feed, for work that can be cancelled and has something to say.
void feedWithRemark(Document& document, const QString& job, const std::string& origin,
                    std::function<Result<MadeFeeds>(const Progress&)> make) {
  document.makeRunsWaitFor(job);
  document.jobs().start<MadeFeeds>(job, &document, std::move(make), [&document, origin](Result<MadeFeeds> made) {
    if (!made) return emit document.failed(qs(made.error().message));
    document.setFeedPlan(
        withFeeds(document.feedPlan(), *document.model(), *document.symbolicShapes(), std::move(made->data), origin));
    if (!made->remark.empty()) emit document.noticed(qs(made->remark));
  });
}

}  // namespace

void feedFromSound(Document& document, const QString& path, ValueId input) {
  // Not its path, which would be read as a tensor when the model is opened again.
  feedWithRemark(document, "Reading the sound", QFileInfo(path).fileName().toStdString(),
                 [model = document.model(), input, file = path.toStdString()](const Progress& progress) {
                   return soundFeeds(*model, input, file, {}, progress).map([](const SoundFeeds& sound) {
                     return MadeFeeds{sound.data, sound.remark};
                   });
                 });
}

bool takesText(const Document& document) {
  return hasTokenizer(*document.model()) && decoding::textInputOf(*document.model(), *document.symbolicShapes());
}

void askForText(Document& document, QWidget* parent) {
  auto* dialog = new FormDialog(parent, "Feed Text", "Feed text through the tokenizer beside the model", "Feed");
  const QLineEdit* line = dialog->addLine("Text");
  QObject::connect(dialog, &QDialog::accepted, &document, [&document, line] {
    feedWithRemark(document, "Tokenizing", "text",
                   [model = document.model(), symbolic = document.symbolicShapes(),
                    text = line->text().toStdString()](const Progress& progress) {
                     return textFeeds(*model, *symbolic, text, progress).map([](const NamedData& data) {
                       return MadeFeeds{data};
                     });
                   });
  });
  dialog->open();
}

}  // namespace onnxscope

#include "app/panels/inputs/media_feeds.h"

#include <QFileInfo>
#include <QLineEdit>

#include "app/document/document.h"
#include "app/services/media/sound.h"
#include "app/services/media/text.h"
#include "app/style/text.h"
#include "app/widgets/form_dialog.h"
#include "core/feeds/decoding/bindings.h"

namespace onnxscope {

void feedFromSound(Document& document, const QString& path, ValueId input) {
  const auto read = [&document, model = document.model(), input, file = path.toStdString()](const Progress& progress) {
    const Result<SoundFeeds> sound = soundFeeds(*model, input, file, {}, progress);
    if (sound && !sound->remark.empty()) emit document.noticed(qs(sound->remark));
    return sound.map(&SoundFeeds::data);
  };
  // Not its path, which would be read as a tensor when the model is opened again.
  document.feed("Reading " + path, QFileInfo(path).fileName().toStdString(), read);
}

bool takesText(const Document& document) {
  return hasTokenizer(*document.model()) && decoding::textInputOf(*document.model(), *document.symbolicShapes());
}

void askForText(Document& document, QWidget* parent) {
  auto* dialog = new FormDialog(parent, "Feed Text", "Feed text through the tokenizer beside the model", "Feed");
  const QLineEdit* line = dialog->addLine("Text");
  QObject::connect(dialog, &QDialog::accepted, &document, [&document, line] {
    const auto tokenize = [model = document.model(), symbolic = document.symbolicShapes(),
                           text = line->text().toStdString()](const Progress& progress) {
      return textFeeds(*model, *symbolic, text, progress);
    };
    document.feed("Tokenizing", "text", tokenize);
  });
  dialog->open();
}

}  // namespace onnxscope

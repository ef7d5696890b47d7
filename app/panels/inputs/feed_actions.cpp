#include "app/panels/inputs/feed_actions.h"

#include <QActionGroup>
#include <QFileInfo>
#include <QMenu>

#include <algorithm>

#include "app/document/document.h"
#include "app/document/job_list.h"
#include "app/panels/inputs/media_feeds.h"
#include "app/services/media/sound.h"
#include "app/style/actions.h"
#include "app/style/text.h"
#include "app/widgets/feeds/image_dialog.h"
#include "app/widgets/feeds/values_dialog.h"
#include "app/widgets/file_prompt.h"
#include "core/base/text.h"
#include "core/feeds/adaptations.h"
#include "core/feeds/input_type.h"
#include "core/feeds/side_files.h"
#include "core/passes/by_hand/literals.h"
#include "core/tensor/exact.h"

namespace onnxscope {
namespace {

const QString tensorPatterns = "*.npz *.npy *.pb *.json *.csv *.tsv *.txt";

QString imagePatterns() { return "*." + imageSuffixes().join(" *."); }

// Makes an input's values in the background, and then feeds them. The input is known by name, since the model may be
// edited or reloaded meanwhile.
void feedWhenMade(Document& document, const std::string& name, const std::string& origin,
                  std::function<Result<Tensor>()> make) {
  document.feed("Feeding " + qs(printable(name)), origin,
                [name, make = std::move(make)](const Progress&) -> Result<NamedData> {
                  Result<Tensor> tensor = make();
                  if (!tensor) return fail("{} was not fed: {}", name, tensor.error().message);
                  return NamedData{{name, std::move(*tensor)}};
                });
}

void feedFromImage(Document& document, const QString& path, ValueId input, QWidget* parent) {
  const ModelPtr model = document.model();
  const auto target = input ? input : imageInputOf(*model);
  if (!target) return emit document.failed(qs(target.error().message));
  document.jobs().start<QImage>(
      "Reading " + path, parent,
      [model, file = path.toStdString()](const Progress&) {
        return imagePreprocessingOf(*model).and_then([&](const ImagePreprocessing&) { return readImage(file); });
      },
      [&document, model, path, parent, input = *target](const Result<QImage>& image) {
        if (!image) return emit document.failed(qs(image.error().message));
        auto* dialog = new ImageDialog(model, input, *image, parent);
        QObject::connect(
            dialog, &QDialog::accepted, &document, [&document, model, path, input, dialog, image = *image] {
              // Not its path, since reading that again would not give these values.
              feedWhenMade(document, model->value(input).name, QFileInfo(path).fileName().toStdString(),
                           [=, options = dialog->options()] { return imageTensor(image, options, *model, input); });
            });
        dialog->open();
      });
}

// What the input has now, fed or generated, in its own type; zeros if that cannot hold it.
Result<Tensor> currentValues(const Model& model, const Shapes& symbolic, FeedPlan plan, ValueId input) {
  const Value& value = model.value(input);
  plan.generateMissing = true;
  Result<Tensor> tensor;
  if (value.weight && !plan.given.contains(value.name)) {
    tensor = value.weight->read();
  } else {
    tensor = makeFeeds(model, symbolic, plan).map([&](Feeds feeds) { return feeds.data[value.name].tensor; });
  }
  if (!tensor) return tensor;
  const ElementType type = elementTypeFor(fedType(model, input));
  auto cast = castExactly(*tensor, type);
  return cast ? cast : Tensor::zeros(type, tensor->dims());
}

void typeValues(Document& document, ValueId input, QWidget* parent) {
  const ModelPtr model = document.model();
  document.jobs().start<Tensor>(
      "Preparing the table", parent,
      [model, symbolic = document.symbolicShapes(), plan = document.feedPlan(), input](const Progress&) {
        return currentValues(*model, *symbolic, plan, input);
      },
      [&document, model, input, parent](const Result<Tensor>& initial) {
        if (!initial) return emit document.failed(qs(initial.error().message));
        auto* dialog = new ValuesDialog(model, input, *initial, parent);
        QObject::connect(dialog, &QDialog::accepted, &document, [&document, dialog, name = model->value(input).name] {
          feedWhenMade(document, name, "typed", [values = dialog->values()] { return values; });
        });
        dialog->open();
      });
}

std::vector<std::string> namesOfInputs(const Model& model, const std::vector<ValueId>& inputs) {
  std::vector<std::string> names;
  for (const ValueId input : inputs) names.push_back(model.value(input).name);
  return names;
}

// Fed values are replaced by generated ones of the same shape, unless `keepShape` is false.
void generate(Document& document, const std::vector<std::string>& names, Fill fill, bool keepShape) {
  FeedPlan plan = document.feedPlan();
  for (const std::string& name : names) {
    const auto given = plan.given.find(name);
    if (keepShape && given != plan.given.end() && given->second.isTensor())
      plan.shapes[name] = given->second.tensor.dims();
    if (!keepShape) plan.shapes.erase(name);
    plan.given.erase(name);
    plan.origins.erase(name);
    plan.fills.erase(name);
    if (fill != Fill::Automatic) plan.fills[name] = fill;
  }
  plan.generateMissing = true;
  document.setFeedPlan(std::move(plan));
}

void addClear(QMenu& menu, Document& document, const std::vector<std::string>& names) {
  const FeedPlan& plan = document.feedPlan();
  QAction* clear =
      menu.addAction("&Clear", &document, [&document, names] { generate(document, names, Fill::Automatic, false); });
  withId("input.clear", clear)->setEnabled(std::ranges::any_of(names, [&](const std::string& name) {
    return plan.given.contains(name) || plan.shapes.contains(name) || plan.fills.contains(name);
  }));
}

void addFills(QMenu& menu, Document& document, const std::vector<std::string>& names) {
  const FeedPlan& plan = document.feedPlan();
  const std::string& name = names.front();
  const Fill current = plan.fills.contains(name) ? plan.fills.at(name) : Fill::Automatic;
  auto* group = new QActionGroup(&menu);
  const auto add = [&](const char* id, const QString& text, Fill fill) {
    QAction* action =
        menu.addAction(text, &document, [&document, names, fill] { generate(document, names, fill, true); });
    action->setCheckable(true);
    action->setChecked(fill == current && !plan.given.contains(name));
    group->addAction(withId(id, action));
  };
  add("input.fill-automatic", "Generate What the &Model Accepts", Fill::Automatic);
  add("input.fill-random", "Generate &Random Values", Fill::Random);
  add("input.fill-zeros", "Generate &Zeros", Fill::Zeros);
  add("input.fill-ones", "Generate &Ones", Fill::Ones);
  add("input.fill-range", "Generate 0, 1, &2 and So On", Fill::Range);
  menu.addSeparator();
}

void addAdaptations(QMenu& menu, Document& document, ValueId input) {
  const auto given = document.feedPlan().given.find(document.model()->value(input).name);
  if (given == document.feedPlan().given.end() || !given->second.isTensor()) return;
  for (const Adaptation& adaptation : adaptationsFor(*document.model(), input, given->second.tensor)) {
    const QString title = menu.fontMetrics().elidedText(qs(printable(adaptation.title)), Qt::ElideMiddle, 520);
    withId("input.adapt", menu.addAction(withoutMnemonics(title), &document,
                                         [&document, input, adaptation] { adaptFeed(document, input, adaptation); }));
  }
  menu.addSeparator();
}

void chooseFile(Document& document, ValueId input, QWidget* parent, const QString& filters) {
  // Where the last feed came from, or else the model's folder.
  QString near = document.path();
  for (const auto& [name, origin] : document.feedPlan().origins) {
    if (QFileInfo(qs(origin)).isAbsolute()) near = qs(origin);
  }
  askForFile(parent, input ? "Load a Feed" : "Load Feeds", filters + ";;All files (*)", QFileInfo(near).path(),
             [&document, input, parent, model = document.model()](const QString& path) {
               // Any file of a test_data_set folder stands for the folder.
               const QFileInfo file(path);
               const bool isSet = !input && file.suffix() == "pb" && file.fileName().startsWith("input_");
               if (!input || model == document.model())
                 feedFromFile(document, isSet ? file.path() : path, input, parent);
             });
}

}  // namespace

void fillFeedMenu(QMenu& menu, Document& document, ValueId input, QWidget* parent) {
  const Value& value = document.model()->value(input);
  const DeclaredType& type = fedType(*document.model(), input);
  const std::string name = value.name;
  const bool isTensor = type.contained.empty();

  const auto add = [&](const char* id, const QString& text, std::function<void()> triggered) {
    return withId(id, menu.addAction(text, &document, std::move(triggered)));
  };

  // Its actions hold the input's id, which the next model may lack or give to another tensor.
  QObject::connect(&document, &Document::modelChanged, &menu, &QMenu::close, Qt::UniqueConnection);
  QObject::connect(&document, &Document::modelChanged, &menu, &QMenu::clear, Qt::UniqueConnection);
  addAdaptations(menu, document, input);
  add("input.view", "&View Values", [&document, input] { document.requestValues(input); });
  menu.addSeparator();
  add("input.load-file", "Load a &File…", [&document, input, parent] { feedFromChosenFile(document, input, parent); });
  add("input.load-image", "Load an &Image…", [&document, input, parent] {
    chooseFile(document, input, parent, "Images (" + imagePatterns() + ")");
  })->setEnabled(imageDims(1, 1, {}, *document.model(), input).has_value());
  if (isInteger(type.element) && takesText(document))
    add("input.text", "Type Te&xt…", [&document, parent] { askForText(document, parent); });
  add("input.type", "&Type or Paste Values…", [&document, input, parent] {
    typeValues(document, input, parent);
  })->setEnabled(isTensor);
  menu.addSeparator();
  if (!value.weight) addFills(menu, document, {name});
  addClear(menu, document, {name});
}

void fillFamilyMenu(QMenu& menu, Document& document, const std::vector<ValueId>& inputs) {
  const std::vector<std::string> names = namesOfInputs(*document.model(), inputs);
  addFills(menu, document, names);
  addClear(menu, document, names);
}

void clearFeeds(Document& document, const std::vector<ValueId>& inputs) {
  generate(document, namesOfInputs(*document.model(), inputs), Fill::Automatic, false);
}

void feedFromText(Document& document, ValueId input, const std::string& text) {
  const DeclaredType& type = fedType(*document.model(), input);
  const auto parse = [text, element = elementTypeFor(type), pattern = patternOf(type)]() -> Result<Tensor> {
    const Result<Tensor> typed =
        element == ElementType::String ? Tensor::ofStrings({}, {text}) : parseTensorText(text, element);
    const std::optional<int64_t> count = pattern ? elementCount(*pattern) : std::nullopt;
    if (!typed || !count) return typed;
    if (typed->count() != count) return fail("it takes {}, not {}", counted(*count, "value"), typed->count());
    return typed->reshaped(*pattern);
  };
  feedWhenMade(document, document.model()->value(input).name, "typed", parse);
}

void feedFromFile(Document& document, const QString& path, ValueId input, QWidget* parent) {
  if (!document.model())
    return emit document.failed("Open a model first, and then feed it " + QFileInfo(path).fileName() + ".");
  if (isSoundFile(path.toStdString())) return feedFromSound(document, path, input);
  if (isImageFile(path.toStdString())) return feedFromImage(document, path, input, parent);
  document.loadFeeds(path, input);
}

void feedFromChosenFile(Document& document, ValueId input, QWidget* parent) {
  chooseFile(document, input, parent, "Feeds (" + tensorPatterns + " " + imagePatterns() + " " + soundPatterns + ")");
}

void adaptFeed(Document& document, ValueId input, const Adaptation& adaptation) {
  const FeedPlan& plan = document.feedPlan();
  const std::string& name = document.model()->value(input).name;
  const auto given = plan.given.find(name);
  if (given == plan.given.end()) return;
  const QString source = plan.origins.contains(name) ? QFileInfo(qs(plan.origins.at(name))).fileName() : QString("fed");
  feedWhenMade(document, name, (source + ", adapted").toStdString(),
               [adaptation, fed = given->second.tensor] { return adaptation.apply(fed); });
}

}  // namespace onnxscope

#include "app/launch.h"

#include <QApplication>
#include <QBuffer>
#include <QFileInfo>
#include <QTimer>

#include "app/canvas/graph_view.h"
#include "app/cli/feed_options.h"
#include "app/cli/inputs.h"
#include "app/cli/terminal.h"
#include "app/document/document.h"
#include "app/document/job_list.h"
#include "app/document/sample_set.h"
#include "app/services/recording.h"
#include "app/style/text.h"
#include "app/window/examples.h"
#include "app/window/features/investigating.h"
#include "app/window/main_window.h"
#include "app/window/opener.h"
#include "app/window/paste_error.h"
#include "app/window/storage/preferences.h"
#include "core/platform/atomic_file.h"
#include "core/platform/python.h"

namespace onnxscope {
namespace {

// What the command line asks for once the model is open.
void feedAndRun(MainWindow& window, const Options& options) {
  Document& document = window.document();
  const auto act = [&window, &document, &options] {
    const Result<Samples> samples = samplesOf(options, document.model(), document.symbolicShapes());
    if (!samples) return emit document.failed(qs(samples.error().message));
    if (!samples->empty()) SampleSet::of(document).use(*samples);
    if (!options.error.empty()) explainError(document, qs(options.error));
    const bool opensExample = options.model.empty() && !options.example.empty();
    if (options.run && opensExample) showFaultOfExample(window, qs(options.example));
    if (options.run && !opensExample) document.run();
    if (!options.expected.empty() || !options.against.empty())
      startComparison(window, {.referenceConfig = document.providerConfig(), .savedOutputs = options.expected},
                      options.against);
  };
  if (options.feeds.empty() && options.text.empty() && options.dims.empty() && options.shapes.empty() &&
      options.seed == 0)
    return act();
  document.jobs().start<FeedPlan>(
      "Reading feeds", &document,
      [options, model = document.model(), shapes = document.symbolicShapes()](const Progress&) {
        return feedPlanOf(options, *model, *shapes);
      },
      [&document, act](Result<FeedPlan> plan) {
        if (!plan) return emit document.failed(qs(plan.error().message));
        document.setFeedPlan(std::move(*plan));
        act();
      });
}

Result<> saveScreenshot(MainWindow& window, const Options& options) {
  ProtectedFiles files = filesNamedBy(options);
  if (const ModelPtr model = window.document().model()) files.addModel(*model);
  if (Result<> spare = files.checkMayWrite(options.screenshot); !spare) return spare;
  const QByteArray format = QFileInfo(qs(options.screenshot)).suffix().toLatin1();
  QBuffer picture;
  // Light compression: it is three times as quick, for a file a third larger.
  if (!window.grab().save(&picture, format.constData(), 80))
    return fail("cannot write {}: end its name in .png", options.screenshot);
  return writeFile(options.screenshot, picture.data().toStdString());
}

void saveScreenshotWhenIdle(MainWindow& window, const Options& options) {
  auto status = std::make_shared<int>(0);
  QObject::connect(&window.document(), &Document::failed, &window, [status](const QString& message) {
    terminal::log("onnxscope: " + message.toStdString());
    *status = 2;
  });
  auto* poll = new QTimer(&window);
  // Twice in a row, since one job's result may start the next.
  QObject::connect(poll, &QTimer::timeout, &window, [&window, &options, status, poll, wasIdle = false]() mutable {
    if (!std::exchange(wasIdle, window.isIdle()) || !wasIdle) return;
    poll->stop();
    if (const Result<> saved = saveScreenshot(window, options); !saved)
      emit window.document().failed(qs(saved.error().message));
    QApplication::exit(*status);
  });
  poll->start(3);
}

}  // namespace

int launchWindow(const Options& options) {
  const QStringList size = qs(options.size).split('x');
  if (!options.size.empty() && (size.size() != 2 || size[0].toUShort() == 0 || size[1].toUShort() == 0)) {
    terminal::log("onnxscope: --size takes WIDTHxHEIGHT, such as 1366x768");
    return 2;
  }
  if (!options.expected.empty() && !options.against.empty()) {
    terminal::log("onnxscope: give only one of --against and --expected");
    return 2;
  }
  // A picture depends on the command line alone.
  const bool remembers = options.screenshot.empty();
  choosePython(options.python.empty() && remembers ? preferences::python().toStdString() : options.python);
  Document document;
  document.setProviderConfig(remembers && !options.choosesProvider ? preferences::provider() : options.provider());
  std::optional<MainWindow> shown;
  const auto then = [&shown, &document, &options] {
    // An example brings a provider of its own.
    if (!options.example.empty() && options.choosesProvider) document.borrowProvider(options.provider());
    feedAndRun(*shown, options);
  };
  // First, so that it loads while the window is built.
  const bool opensRecording = isRecording(options.model);
  if (!options.model.empty() && !opensRecording) document.open(qs(options.model), then, options.followLinks);

  applyTheme(options.theme == "dark"                  ? ThemeChoice::Dark
             : options.theme == "light" || !remembers ? ThemeChoice::Light
                                                      : preferences::theme());
  MainWindow& window = shown.emplace(document, remembers);
  window.graphView().setFlat(options.flat);
  if (!options.size.empty()) window.resize(size[0].toUShort(), size[1].toUShort());
  if (!options.screenshot.empty()) saveScreenshotWhenIdle(window, options);
  if (options.model.empty()) {
    options.example.empty() ? window.showStartScreen() : window.opener().openExample(qs(options.example), then);
  }
  if (opensRecording) window.opener().open(qs(options.model));
  window.show();
  return QApplication::exec();
}

}  // namespace onnxscope

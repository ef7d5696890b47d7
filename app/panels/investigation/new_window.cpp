#include "app/panels/investigation/new_window.h"

#include <QCoreApplication>
#include <QProcess>
#include <QTemporaryDir>

#include "app/document/document.h"
#include "app/document/job_list.h"
#include "app/style/text.h"
#include "core/model/save.h"
#include "core/platform/python.h"
#include "core/tensor/npy.h"
#include "providers/api/runtime_choice.h"

namespace onnxscope {
namespace {

// The new window may outlive this one and needs its files to run, so a shell deletes the folder once it has closed.
void startWindow(const QStringList& arguments, QTemporaryDir& folder) {
  const QStringList shell{"-c", R"("$@"; rm -rf -- "$0")", folder.path(), QCoreApplication::applicationFilePath()};
  folder.setAutoRemove(!QProcess::startDetached("/bin/sh", shell + arguments));
}

}  // namespace

void openInNewWindow(Document& document, const QString& fileName, ModelPtr model, NamedData feeds) {
  const auto folder = std::make_shared<QTemporaryDir>(temporaryModelPrefix() + "XXXXXX");
  if (!folder->isValid()) return emit document.failed(folder->errorString());
  const QString path = folder->filePath(fileName);
  QStringList arguments = providerArguments(document.providerConfig()) << path;
  const QString feedsPath = folder->filePath("feeds.npz");
  if (!feeds.empty()) arguments << "--feed" << feedsPath;
  document.jobs().start<void>(
      "Saving " + fileName, &document,
      [model = std::move(model), feeds = std::move(feeds), path, feedsPath](const Progress& progress) {
        return saveModel(*model, path.toStdString(), progress).and_then([&] {
          return writeNpz(feedsPath.toStdString(), feeds);
        });
      },
      [&document, folder, arguments](const Result<>& saved) {
        if (!saved) return emit document.failed(qs(saved.error().message));
        startWindow(arguments, *folder);
      });
}

QString temporaryModelPrefix() { return QDir::temp().absoluteFilePath("onnxscope-window-"); }

QStringList providerArguments(const ProviderConfig& config) {
  QStringList arguments;
  const auto add = [&](const char* option, std::string_view value) {
    if (!value.empty()) arguments << QString("--%1=%2").arg(option, qs(value));
  };
  add("provider", config.spec());
  if (config.optimization != Optimization::Default) add("optimize", optimizationName(config.optimization));
  if (config.threads > 0) add("threads", std::to_string(config.threads));
  for (const auto& [key, value] : config.options) add("provider-option", fmt::format("{}={}", key, value));
  for (const std::string& pass : config.disabledPasses) add("disable-pass", pass);
  add("runtime-library", config.runtimeLibrary);
  add("custom-op-library", config.customOpLibrary);
  if (namesExecutionProvider(config)) add("provider-library", config.providerLibrary);
  add("python", chosenPython());
  if (!config.fallback) arguments << "--no-fallback";
  return arguments;
}

}  // namespace onnxscope

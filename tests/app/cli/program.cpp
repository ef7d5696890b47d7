#include "tests/app/cli/program.h"

#include <QCoreApplication>
#include <QProcess>

#include "core/base/guarded.h"
#include "core/model/save.h"
#include "tests/support/models.h"
#include "tests/support/paths.h"

namespace onnxscope {

Outcome ProgramRun::call(const QStringList& arguments, const QString& outputFile) const {
  QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
  for (const char* name : {"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"}) environment.remove(name);
  for (const char* name : {"XDG_CONFIG_HOME", "XDG_DATA_HOME"}) environment.insert(name, folder.path("home").c_str());
  QProcess process;
  process.setProcessEnvironment(environment);
  process.setWorkingDirectory(folder.path().c_str());
  process.setStandardOutputFile(outputFile);
  process.start(QCoreApplication::applicationDirPath() + "/onnxscope", arguments);
  const bool hasExited = process.waitForFinished(120'000) && process.exitStatus() == QProcess::NormalExit;
  return {hasExited ? process.exitCode() : -1, process.readAllStandardOutput(), process.readAllStandardError()};
}

Outcome ProgramRun::callOnExample(const char* command, const char* example, const char* feed,
                                  const QStringList& options) const {
  return call(QStringList{command, examplePath(example).c_str(), "--feed", examplePath(example, feed).c_str()} +
              options);
}

void ProgramRun::writeModel(const std::string& name, std::string_view text) const {
  orThrow(saveModel(*modelFromText(text), folder.path(name)));
}

}  // namespace onnxscope

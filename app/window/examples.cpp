#include "app/window/examples.h"

#include <QDir>
#include <QDirIterator>
#include <QFile>
#include <QStandardPaths>

#include <array>

#include "app/document/document.h"
#include "app/window/features/features.h"
#include "app/window/features/investigating.h"
#include "app/window/workbench.h"
#include "core/base/text.h"
#include "core/platform/atomic_file.h"

namespace onnxscope {
namespace {

constexpr size_t storyCount = 5;
constexpr int decodedSteps = 4;

QString examplesFolder() { return QStandardPaths::writableLocation(QStandardPaths::AppDataLocation) + "/examples/"; }

QByteArray contentsOf(const QString& path) {
  QFile file(path);
  return file.open(QIODevice::ReadOnly) ? file.readAll() : QByteArray();
}

// An identical file is left alone, since another window may have it open.
Result<> unpack(const QString& resource, const QString& path) {
  const QByteArray bytes = contentsOf(resource);
  if (contentsOf(path) == bytes) return {};
  QFileInfo(path).dir().mkpath(".");
  return writeFile(path.toStdString(), {bytes.constData(), static_cast<size_t>(bytes.size())});
}

}  // namespace

std::span<const Example> examples() {
  using enum Example::Action;
  static constexpr std::array all{
      Example{"shared-symbol", "It throws an error",
              "A decoder fails with “Shape mismatch attempting to re-use buffer”"},
      Example{"baked-length", "The numbers are wrong", "A classifier runs, but gives other scores than its program",
              CompareWithExpected},
      Example{"position-offset", "It fails at the second token", "A decoder goes wrong as soon as it uses its cache",
              Decode},
      Example{"ml-operators", "My target refuses it", "OpenVINO lacks an operator that ONNX Runtime runs", Run,
              "openvino"},
      Example{"fixed-batch", "Make it dynamic, smaller or simpler", "A classifier takes one image, and is given three"},
      Example{"position-table", "A table of positions", "A vision transformer fails at an Add with “9 by 505”"},
      Example{"cache-mask", "Traced with an empty cache", "Llama fails with “invalid expand shape” once it has a past"},
      Example{"optimizer-merge", "A fault that waits", "Llama runs on this ONNX Runtime, and fails on version 1.18"},
      Example{"dynamic-rank", "An input of unknown rank", "OpenVINO refuses a “Parameter operation with dynamic rank”",
              Run, "openvino"}};
  return all;
}

std::span<const Example> storyExamples() { return examples().first(storyCount); }

Result<const Example*> findExample(const QString& name) {
  std::vector<std::string> names;
  for (const Example& example : examples()) {
    if (name == example.name) return &example;
    names.emplace_back(example.name);
  }
  return fail("There is no example \"{}\". There are {}.", name.toStdString(), listed(names));
}

bool isExample(const QString& modelPath) { return modelPath.startsWith(examplesFolder()); }

Result<ExampleFiles> unpackExample(const Example& example) {
  const QDir source(QString(":/examples/") + example.name);
  const QDir folder(examplesFolder() + example.name);
  for (QDirIterator files(source.path(), QDir::Files, QDirIterator::Subdirectories); files.hasNext();) {
    const QString resource = files.next();
    const Result<> written = unpack(resource, folder.filePath(source.relativeFilePath(resource)));
    if (!written) return fail(written.error());
  }
  return ExampleFiles{folder.filePath("model.onnx"), folder.filePath("bad.npz")};
}

void showFaultOfExample(Workbench& workbench, const QString& name) {
  Document& document = workbench.document();
  switch (findExample(name).value()->action) {
    case Example::Action::Run: return document.run();
    case Example::Action::CompareWithExpected:
      return startComparison(workbench,
                             {.referenceConfig = document.providerConfig(),
                              .savedOutputs = (examplesFolder() + name + "/expected.npz").toStdString()},
                             {});
    case Example::Action::Decode: return startDecoding(workbench, decodedSteps);
  }
}

}  // namespace onnxscope

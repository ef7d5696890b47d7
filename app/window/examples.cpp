#include "app/window/examples.h"

#include <QDir>
#include <QFile>
#include <QStandardPaths>

#include <array>

#include "core/base/text.h"
#include "core/platform/atomic_file.h"

namespace onnxscope {
namespace {

QString examplesFolder() { return QStandardPaths::writableLocation(QStandardPaths::AppDataLocation) + "/examples/"; }

QByteArray contentsOf(const QString& path) {
  QFile file(path);
  return file.open(QIODevice::ReadOnly) ? file.readAll() : QByteArray();
}

// An identical file is left alone, since another window may have it open.
Result<> unpack(const QString& resource, const QString& path) {
  const QByteArray bytes = contentsOf(resource);
  if (contentsOf(path) == bytes) return {};
  return writeFile(path.toStdString(), {bytes.constData(), static_cast<size_t>(bytes.size())});
}

}  // namespace

std::span<const Example> examples() {
  static constexpr std::array all{
      Example{"shared-symbol", "One name, two lengths",
              "A decoder fails with “Shape mismatch attempting to re-use buffer”"},
      Example{"position-table", "A table of positions", "A vision transformer fails at an Add with “9 by 505”"},
      Example{"cache-mask", "Traced with an empty cache", "Llama fails with “invalid expand shape” once it has a past"},
      Example{"optimizer-merge", "A fault that waits", "Llama runs on this ONNX Runtime, and fails on version 1.18"},
      Example{"dynamic-rank", "An input of unknown rank", "OpenVINO refuses a “Parameter operation with dynamic rank”",
              "openvino"}};
  return all;
}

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
  const QString name = example.name;
  const QDir folder(examplesFolder() + name);
  folder.mkpath(".");
  const ExampleFiles files{folder.filePath(name + ".onnx"), folder.filePath("bad.npz")};
  return unpack(":/examples/" + name + "/model.onnx", files.model)
      .and_then([&] { return unpack(":/examples/" + name + "/bad.npz", files.feeds); })
      .map([&] { return files; });
}

}  // namespace onnxscope

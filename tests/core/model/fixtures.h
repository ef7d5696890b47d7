#pragma once

#include <QFile>
#include <QTemporaryDir>

#include "core/base/atomic_file.h"
#include "core/model/format/encode.h"
#include "core/model/format/fields.h"
#include "core/model/load.h"
#include "tests/support/models.h"
#include "tests/support/test.h"

namespace onnxscope {

class Folder {
 public:
  std::string path(const std::string& name) const { return folder_.path().toStdString() + '/' + name; }

  std::string write(const std::string& name, std::string_view bytes) const {
    QDir().mkpath(QFileInfo(path(name).c_str()).path());
    orThrow(writeFile(path(name), bytes));
    return path(name);
  }

  void link(const std::string& name, const std::string& target) const {
    QDir().mkpath(QFileInfo(path(name).c_str()).path());
    QFile::link(target.c_str(), path(name).c_str());
  }

  QStringList names() const { return QDir(folder_.path()).entryList(QDir::Files | QDir::Hidden); }

 private:
  QTemporaryDir folder_;
};

inline std::string contentsOf(const std::string& path) {
  QFile file(path.c_str());
  return file.open(QFile::ReadOnly) ? file.readAll().toStdString() : std::string();
}

// The bytes of y = x + w, where w has `count` floats that lie where the entries say.
inline std::string externalModel(const Metadata& entries, int64_t count = 2) {
  const ModelPtr model = modelFromText(
      fmt::format("g (float[{0}] x) => (float[{0}] y) <float[{0}] w = {{0}}> {{ y = Add(x, w) }}", count));
  return format::encodeModel(*model, [&](const WeightPtr&) { return entries; }).str();
}

inline WeightPtr weightOf(const ModelPtr& model, std::string_view name = "w") {
  return model->value(valueNamed(*model, name)).weight;
}

inline Tensor ramp(int64_t count, float first = 0) {
  std::vector<float> values(count);
  for (float& value : values) value = first++;
  return Tensor::of({count}, values);
}

}  // namespace onnxscope

#pragma once

#include <QFile>
#include <QTemporaryDir>

#include <string>

namespace onnxscope {

// A folder for a test's files, deleted with it.
class Scratch {
 public:
  std::string path(const std::string& name) const { return folder_.filePath(name.c_str()).toStdString(); }

  // Returns its path.
  std::string write(const std::string& name, std::string_view bytes) const {
    QFile file(path(name).c_str());
    file.open(QIODevice::WriteOnly);
    file.write(bytes.data(), static_cast<qint64>(bytes.size()));
    return path(name);
  }

  std::string read(const std::string& name) const {
    QFile file(path(name).c_str());
    file.open(QIODevice::ReadOnly);
    return file.readAll().toStdString();
  }

 private:
  QTemporaryDir folder_;
};

}  // namespace onnxscope

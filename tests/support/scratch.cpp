#include "tests/support/scratch.h"

#include <QFile>

#include "core/base/guarded.h"
#include "core/platform/atomic_file.h"

namespace onnxscope {
namespace {

void makeFolderOf(const std::string& path) { QDir().mkpath(QFileInfo(path.c_str()).path()); }

}  // namespace

std::string contentsOf(const std::string& path) {
  QFile file(path.c_str());
  return file.open(QFile::ReadOnly) ? file.readAll().toStdString() : std::string();
}

std::string Scratch::path(const std::string& name) const { return folder_.path().toStdString() + '/' + name; }

std::string Scratch::write(const std::string& name, std::string_view bytes) const {
  makeFolderOf(path(name));
  orThrow(writeFile(path(name), bytes));
  return path(name);
}

std::string Scratch::read(const std::string& name) const { return contentsOf(path(name)); }

void Scratch::link(const std::string& name, const std::string& target) const {
  makeFolderOf(path(name));
  if (!QFile::link(target.c_str(), path(name).c_str())) refuse("cannot link {} to {}", name, target);
}

QStringList Scratch::names() const { return QDir(folder_.path()).entryList(QDir::Files | QDir::Hidden); }

}  // namespace onnxscope

#pragma once

#include <QStringList>
#include <QTemporaryDir>

#include <string>
#include <string_view>

namespace onnxscope {

// Empty if the file cannot be read.
std::string contentsOf(const std::string& path);

// A folder for a test's files, deleted with it. Writing makes the folders on the way, and throws if it fails.
class Scratch {
 public:
  std::string path(const std::string& name = "") const;
  // Returns its path.
  std::string write(const std::string& name, std::string_view bytes) const;
  std::string read(const std::string& name) const;
  void link(const std::string& name, const std::string& target) const;
  // Of its files, hidden ones too, in order.
  QStringList names() const;

 private:
  QTemporaryDir folder_;
};

}  // namespace onnxscope

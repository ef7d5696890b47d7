#pragma once

#include <filesystem>
#include <map>

#include "core/model/format/storage.h"

namespace onnxscope::format {

// The data files of one model, and the rules on where they may be.
class ExternalFiles {
 public:
  ExternalFiles(const std::string& modelPath, bool followLinks);

  // Sets the file, offset and length from the storage's entries, or else its problem.
  void locate(Weight::Storage& storage, int64_t byteSize);

  std::vector<std::shared_ptr<const SourceFile>> opened() const;
  // "weights.bin → /elsewhere/file" for each link that was not followed.
  const std::vector<std::string>& unfollowedLinks() const { return unfollowedLinks_; }

 private:
  Result<std::shared_ptr<const SourceFile>> open(const std::string& location);

  std::filesystem::path folder_;
  std::filesystem::path realFolder_;  // With its links resolved; empty if there is none.
  bool followLinks_;
  std::map<std::string, Result<std::shared_ptr<const SourceFile>>> files_;
  std::vector<std::string> unfollowedLinks_;
};

}  // namespace onnxscope::format

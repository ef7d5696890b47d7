#pragma once

#include <map>

#include "core/model/format/storage.h"

namespace onnxscope::format {

// The data files of one model, and the rules on where they may be.
class ExternalFiles {
 public:
  ExternalFiles(std::string modelPath, bool followLinks)
      : modelPath_(std::move(modelPath)), followLinks_(followLinks) {}

  // Sets the file, offset and length from the storage's entries, or else its problem.
  void locate(Weight::Storage& storage, int64_t byteSize);

  std::vector<std::shared_ptr<const SourceFile>> opened() const;
  // "weights.bin → /elsewhere/file" for each link that was not followed.
  const std::vector<std::string>& unfollowedLinks() const { return unfollowedLinks_; }

 private:
  Result<std::shared_ptr<const SourceFile>> open(const std::string& location);

  std::string modelPath_;
  bool followLinks_;
  std::map<std::string, Result<std::shared_ptr<const SourceFile>>> files_;
  std::vector<std::string> unfollowedLinks_;
};

}  // namespace onnxscope::format

#include "core/model/format/external_data.h"

#include <algorithm>

#include "core/base/numbers.h"
#include "core/base/text.h"
#include "core/model/format/file_kind.h"

namespace onnxscope::format {
namespace {

namespace fs = std::filesystem;

constexpr size_t mostFilesHeldOpen = 32;

// Runtimes differ on which of two entries counts, so the one that we check might not be the one that they read.
const std::string* entry(const Metadata& entries, std::string_view key) {
  const std::string* found = nullptr;
  for (const auto& [name, value] : entries) {
    if (name != key) continue;
    if (found && *found != value) refuse("its external data gives \"{}\" twice", key);
    found = &value;
  }
  return found;
}

int64_t numberEntry(const Metadata& entries, std::string_view key) {
  const std::string* text = entry(entries, key);
  if (!text || text->empty()) return 0;
  const int64_t number = numberFrom<int64_t>(*text).value_or(-1);
  if (number < 0) refuse("its external data has the {} \"{}\", which is not a number of bytes", key, *text);
  return number;
}

Result<> checkLocation(const std::string& location) {
  std::string portable = location;
  std::ranges::replace(portable, '\\', '/');
  const bool isAbsolute = portable.starts_with('/') || (portable.size() > 1 && portable[1] == ':');
  if (isAbsolute || ('/' + portable + '/').find("/../") != std::string::npos)
    return fail("its data file \"{}\" is refused: it must be named inside the model's folder, with no {}", location,
                isAbsolute ? "absolute path" : "\"..\"");
  // ONNX Runtime reads a name that starts with "*/" as an address in its own memory.
  if (location.find('\0') != std::string::npos || location.starts_with("*/"))
    return fail("its data file \"{}\" is refused: that is not a file name", printable(location));
  return {};
}

bool isInside(const fs::path& path, const fs::path& folder) {
  return std::ranges::mismatch(folder, path).in1 == folder.end();
}

// Hugging Face's cache has REPO/snapshots/REVISION/…/file linking to REPO/blobs/HASH.
bool isBlobOfSnapshot(const fs::path& target, const fs::path& folder) {
  const fs::path blobs = target.parent_path();
  return blobs.filename() == "blobs" && isInside(folder, blobs.parent_path() / "snapshots");
}

}  // namespace

ExternalFiles::ExternalFiles(const std::string& modelPath, bool followLinks) : followLinks_(followLinks) {
  if (modelPath.empty()) return;
  std::error_code error;
  folder_ = fs::absolute(modelPath, error).parent_path();
  realFolder_ = fs::canonical(folder_, error);
}

Result<std::shared_ptr<const SourceFile>> ExternalFiles::open(const std::string& location) {
  if (auto allowed = checkLocation(location); !allowed) return fail(allowed.error());
  if (realFolder_.empty()) return fail("its data is in \"{}\", but the model has no folder to look in", location);
  std::error_code error;
  const fs::path named = folder_ / location;
  const fs::path target = fs::canonical(named, error);
  if (error == std::errc::no_such_file_or_directory)
    return fail("its data file \"{}\" is missing; put it at {} and reload", location, named.string());
  if (error) return fail("cannot open its data file \"{}\": {}", location, error.message());

  if (!followLinks_ && !isInside(target, realFolder_) && !isBlobOfSnapshot(target, realFolder_)) {
    unfollowedLinks_.push_back(fmt::format("{} → {}", location, target.string()));
    return fail("its data file \"{}\" is a link to {}, outside the model's folder; if you trust it, use --follow-links",
                location, target.string());
  }
  auto file = SourceFile::open(named.string(), files_.size() < mostFilesHeldOpen);
  if (file && isLfsPointer(**file))
    return fail("its data file \"{}\" is only a Git LFS pointer; fetch the data with `git lfs pull`", location);
  return file;
}

void ExternalFiles::locate(Weight::Storage& storage, int64_t byteSize) {
  const Result<> located = guarded([&] {
    const std::string* location = entry(storage.externalEntries, "location");
    if (!location || location->empty()) refuse("its data is external, but no file is named");
    auto known = files_.find(*location);
    if (known == files_.end()) known = files_.emplace(*location, open(*location)).first;
    const auto file = orThrow(known->second);
    const int64_t offset = numberEntry(storage.externalEntries, "offset");
    const int64_t stated = numberEntry(storage.externalEntries, "length");
    const int64_t length = stated > 0 ? stated : byteSize;
    if (offset > file->size() || length > file->size() - offset)
      refuse("its data is {} at offset {} of \"{}\", but that file has only {}; it may be cut short",
             counted(length, "byte"), offset, *location, counted(file->size(), "byte"));
    storage.file = file;
    storage.offset = offset;
    storage.length = length;
  });
  if (!located) storage.externalProblem = located.error().message;
}

std::vector<std::shared_ptr<const SourceFile>> ExternalFiles::opened() const {
  std::vector<std::shared_ptr<const SourceFile>> files;
  for (const auto& [location, file] : files_)
    if (file) files.push_back(*file);
  return files;
}

}  // namespace onnxscope::format

// The folder holds a file for each large weight, and the file "patch", which names them.

#include <filesystem>
#include <set>

#include "core/model/format/wire.h"
#include "core/model/patch/delta.h"
#include "core/platform/atomic_file.h"
#include "core/platform/source_file.h"

namespace onnxscope {
namespace {

enum IndexField : uint32_t { PatchBytes = 1, WeightFile, Checksum };

std::string wholeFile(const std::string& path) {
  const auto file = orThrow(SourceFile::open(path));
  std::string bytes(file->size(), '\0');
  orThrow(file->read(0, file->size(), bytes.data()));
  return bytes;
}

std::string checksumText(const Digest& digest) { return fmt::format("{:016x}", digest.value()); }

// The weight, and then its checksum.
void writeWeightFile(const std::string& path, const WeightPtr& weight) {
  AtomicFile file = orThrow(AtomicFile::create(path));
  Digest digest;
  patching::streamWeight(weight, [&](std::string_view bytes) {
    digest.addBytes(bytes);
    orThrow(file.write(bytes));
  });
  orThrow(file.write(checksumText(digest)));
  orThrow(file.commit());
}

WeightPtr readWeightFile(const std::string& path) {
  const std::string whole = wholeFile(path);
  const size_t checksumSize = std::min(checksumText({}).size(), whole.size());
  const std::string_view bytes(whole.data(), whole.size() - checksumSize);
  if (!whole.ends_with(checksumText(Digest().addBytes(bytes)))) refuse("{} is damaged", path);
  return patching::weightFromBytes(bytes);
}

}  // namespace

Result<> PatchFolder::write(const Patch& patch) {
  return guarded([&] {
    std::filesystem::create_directories(path_);
    format::Writer index;
    index.bytes(PatchBytes, patch.bytes);
    index.integer(Checksum, static_cast<int64_t>(Digest().add(patch.bytes).value()));
    for (const WeightPtr& weight : patch.weights) {
      if (!stored_.contains(weight)) {
        const std::string name = fmt::format("weight-{}", ++fileCount_);
        writeWeightFile(path_ + '/' + name, weight);
        stored_[weight] = name;
      }
      index.bytes(WeightFile, stored_[weight]);
    }
    orThrow(writeFile(path_ + "/patch", index.str()));
    const std::set<WeightPtr> needed(patch.weights.begin(), patch.weights.end());
    for (const auto& [weight, name] : stored_)
      if (!needed.contains(weight)) std::filesystem::remove(path_ + '/' + name);
    std::erase_if(stored_, [&](const auto& entry) { return !needed.contains(entry.first); });
  });
}

Result<Patch> PatchFolder::read() const {
  return guarded([&] {
    const std::string index = wholeFile(path_ + "/patch");
    Patch patch;
    uint64_t checksum = 0;
    for (format::Reader reader(index); const uint32_t key = reader.next();) {
      if (key == format::tag(PatchBytes, format::Bytes)) patch.bytes = reader.bytes();
      if (key == format::tag(Checksum, format::Varint)) checksum = reader.integer();
      if (key == format::tag(WeightFile, format::Bytes))
        patch.weights.push_back(readWeightFile(fmt::format("{}/{}", path_, reader.bytes())));
    }
    if (checksum != Digest().add(patch.bytes).value()) refuse("{}/patch is damaged", path_);
    return patch;
  });
}

}  // namespace onnxscope

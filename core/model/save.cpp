#include "core/model/save.h"

#include <filesystem>
#include <utility>

#include "core/base/cancelling.h"
#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/model/format/data_names.h"
#include "core/model/format/encode.h"
#include "core/model/format/fields.h"
#include "core/model/load.h"
#include "core/platform/atomic_file.h"

namespace onnxscope {

using namespace format;

namespace {

namespace fs = std::filesystem;

void checkFits(const Writer& encoded) {
  if (encoded.size() > limits::modelFileBytes)
    refuse("the model takes {} without its external data, and an ONNX file holds less than 2 GiB",
           byteSizeText(encoded.size()));
}

Writer encodedInPlace(const Model& model) {
  orThrow(checkExternalData(model));
  Writer encoded = encodeModel(model, inPlace);
  checkFits(encoded);
  return encoded;
}

// Not yet committed.
AtomicFile written(const Writer& encoded, const std::string& path) {
  AtomicFile file = orThrow(AtomicFile::create(path));
  encoded.writeTo([&](std::string_view bytes) { orThrow(file.write(bytes)); });
  return file;
}

// The one file that a saved model's external data goes to.
class DataFile {
 public:
  DataFile(std::string name, bool takesInline) : name_(std::move(name)), takesInline_(takesInline) {}

  std::optional<Metadata> place(const WeightPtr& weight) {
    const Weight::Storage& storage = weight->storage();
    const bool isRaw = storage.field == tensor_field::Raw || storage.field == tensor_field::Floats ||
                       storage.field == tensor_field::Doubles;
    if (!storage.isExternal && !(takesInline_ && isRaw && storage.length > smallWeightBytes)) return std::nullopt;
    orThrow(weight->check());
    // Tied weights name the same bytes, and still do afterwards.
    const void* origin = storage.file ? static_cast<const void*>(storage.file.get()) : &storage;
    const auto [known, isNew] = offsets_.try_emplace({origin, storage.offset, storage.length});
    if (isNew) {
      // Runtimes map large weights, which needs them to start on a page.
      const int64_t alignment = storage.length >= 1 << 20 ? 1 << 16 : 64;
      known->second = (size_ + alignment - 1) / alignment * alignment;
      size_ = known->second + storage.length;
      pieces_.emplace_back(known->second, weight);
    }
    Metadata entries{
        {"location", name_}, {"offset", std::to_string(known->second)}, {"length", std::to_string(storage.length)}};
    for (const auto& entry : storage.externalEntries)
      if (entry.first != "location" && entry.first != "offset" && entry.first != "length" && entry.first != "checksum")
        entries.push_back(entry);
    return entries;
  }

  bool isNeeded() const { return !pieces_.empty(); }
  int64_t size() const { return size_; }

  void writeTo(const Sink& sink) const {
    int64_t written = 0;
    for (const auto& [offset, weight] : pieces_) {
      sink(std::string(offset - written, '\0'));
      streamStored(*weight, sink);
      written = offset + weight->storage().length;
    }
  }

 private:
  std::string name_;
  bool takesInline_;
  std::map<std::tuple<const void*, int64_t, int64_t>, int64_t> offsets_;
  std::vector<std::pair<int64_t, WeightPtr>> pieces_;
  int64_t size_ = 0;
};

// Saved over its own source, a model goes on using the data files that it has.
bool staysBesideItsData(const Model& model, const fs::path& target) {
  std::error_code missing;
  return fs::equivalent(model.path(), target, missing) &&
         fs::equivalent(fs::absolute(model.path()).parent_path(), target.parent_path(), missing);
}

class Saver {
 public:
  Saver(const Model& model, const std::string& path, const Progress& progress)
      : model_(model), target_(fs::absolute(path)), dataPath_(unusedDataPath(target_)), progress_(progress) {}

  void save() {
    orThrow(checkExternalData(model_));
    if (readsDataFrom(model_, target_))
      refuse("{} holds the model's weights; save the model under another name", target_.string());
    const std::vector<std::string> superseded = supersededDataPaths(target_, model_);
    writePair();
    // The model is saved, and stays whole if any of this fails.
    (void)guarded([&] {
      for (const std::string& path : superseded) fs::remove(path);
      if (!superseded.empty() && data_->isNeeded()) renameData(unusedDataPath(target_));
    });
  }

 private:
  // The data gets a name that nothing uses yet, so that replacing the model is the one step that changes anything.
  void writePair() {
    const Writer encoded = encode();
    total_ = encoded.size() + data_->size();
    AtomicFile modelFile = orThrow(AtomicFile::create(target_));
    encoded.writeTo(sinkInto(modelFile));
    if (!data_->isNeeded()) return orThrow(modelFile.commit());
    AtomicFile dataFile = orThrow(AtomicFile::create(dataPath_));
    dataFile.copyPermissionsOf(modelFile);
    data_->writeTo(sinkInto(dataFile));
    orThrow(dataFile.commit());
    const Result<> committed = modelFile.commit();
    if (!committed) fs::remove(dataPath_);
    orThrow(committed);
  }

  // Gives the data the name that the replaced model's had. It has both names while the model changes over.
  void renameData(const fs::path& path) {
    const fs::path before = std::exchange(dataPath_, path);
    AtomicFile modelFile = written(encode(), target_);
    fs::create_hard_link(before, path);
    fs::remove(modelFile.commit() ? before : path);
  }

  Writer encode() {
    Writer encoded = encode(false);
    if (encoded.size() > limits::modelFileBytes) encoded = encode(true);
    checkFits(encoded);
    return encoded;
  }

  Writer encode(bool moveInlineOut) {
    data_.emplace(dataPath_.filename(), moveInlineOut);
    const bool keepsData = staysBesideItsData(model_, target_);
    return encodeModel(model_, [&](const WeightPtr& weight) {
      const Weight::Storage& storage = weight->storage();
      const bool stays = keepsData && storage.isExternal && storage.file && storage.file->checkUnchanged();
      return stays ? inPlace(weight) : data_->place(weight);
    });
  }

  Sink sinkInto(AtomicFile& file) {
    return [this, &file](std::string_view bytes) {
      throwIfCancelled(progress_);
      orThrow(file.write(bytes));
      written_ += std::ssize(bytes);
      progress_.report("Writing the model", static_cast<double>(written_) / static_cast<double>(total_));
    };
  }

  const Model& model_;
  fs::path target_;
  fs::path dataPath_;
  const Progress& progress_;
  std::optional<DataFile> data_;
  int64_t written_ = 0;
  int64_t total_ = 0;
};

}  // namespace

Result<std::string> serializeModel(const Model& model) {
  return guarded([&] { return encodedInPlace(model).str(); });
}

Result<> writeSerialized(const Model& model, const std::string& path) {
  return guarded([&] { orThrow(written(encodedInPlace(model), path).commit()); });
}

Result<> saveModel(const Model& model, const std::string& path, const Progress& progress) {
  return guarded([&] { Saver(model, path, progress).save(); });
}

}  // namespace onnxscope

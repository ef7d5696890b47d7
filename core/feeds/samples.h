#pragma once

#include <functional>

#include "core/feeds/feed_plan.h"

namespace onnxscope {

// The endings of the image files that can be fed, in lower case.
std::span<const std::string_view> imageExtensions();
bool isImageFile(const std::string& path);

// The npz files, test_data_set folders and images in a folder, in the order that people count them: 2 before 10.
// Where it has none of those, its npy files. Empty for anything but a folder.
std::vector<std::string> samplesIn(const std::string& folder);

// A set of feeds, of which none is held in memory. Copies are cheap, and any thread may read.
class Samples {
 public:
  // Makes one sample of a file. Images need one that can decode them, which takes Qt.
  using Reader = std::function<Result<NamedData>(const Model& model, const std::string& path)>;

  Samples() = default;
  // A path is a sample, or a folder of them. Reads none. The default reader is readFeeds.
  static Result<Samples> open(const std::vector<std::string>& paths, Reader reader = {});
  static Samples of(std::vector<NamedData> feeds);
  // What the plan feeds the model: once if it gives every input, and otherwise `count` times with different seeds.
  static Samples ofPlan(ModelPtr model, ShapesPtr symbolic, const FeedPlan& plan, size_t count = 1);

  size_t size() const { return entries_.size(); }
  bool empty() const { return entries_.empty(); }
  // Some of their values are generated, and so prove little.
  bool areGenerated() const { return areGenerated_; }
  // "07.npz".
  const std::string& name(size_t index) const { return entries_[index].name; }
  // Empty unless it is read from a file.
  const std::string& path(size_t index) const { return entries_[index].path; }

  // Fails, naming the sample, if it cannot be read, lacks an input of the model or does not fit one.
  Result<NamedData> read(const Model& model, size_t index) const;
  // What read() checks, for feeds that were made of that sample.
  Result<> checkFits(const Model& model, const NamedData& feeds, size_t index) const;
  // Whether or not it fits, so that the misfit can be diagnosed.
  Result<NamedData> readUnchecked(const Model& model, size_t index) const;

  Samples subset(const std::vector<size_t>& indices) const;
  // Each passes through `change` when it is read.
  Samples mapped(const std::function<Result<NamedData>(NamedData)>& change) const;
  // At most `count` of them, spread evenly.
  Samples spread(size_t count) const;

 private:
  struct Entry {
    std::string name;
    std::string path;
    std::function<Result<NamedData>(const Model&)> read;
  };

  std::vector<Entry> entries_;
  bool areGenerated_ = false;
};

}  // namespace onnxscope

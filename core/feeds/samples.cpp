#include "core/feeds/samples.h"

#include <algorithm>
#include <array>
#include <filesystem>

#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/feeds/adaptations.h"
#include "core/feeds/feed_files.h"
#include "core/feeds/input_type.h"

namespace onnxscope {
namespace {

std::string lowerCaseExtension(const std::filesystem::path& path) {
  return joined(wordsOf(path.extension().string()), "");
}

bool isTestDataSet(const std::filesystem::path& folder) {
  std::error_code error;
  return std::filesystem::exists(folder / "input_0.pb", error);
}

// Pads each number with zeros, so that plain order is counting order.
std::string countingKey(std::string_view name) {
  constexpr size_t width = 24;
  std::string key;
  for (size_t at = 0; at < name.size();) {
    const size_t digits = std::min(name.find_first_not_of("0123456789", at), name.size()) - at;
    if (digits > 0) key.append(width - std::min(width, digits), '0');
    const size_t length = std::max<size_t>(digits, 1);
    key += name.substr(at, length);
    at += length;
  }
  return key;
}

// Empty if the feeds fit.
std::string sampleMisfit(const Model& model, const NamedData& feeds) {
  std::vector<std::string> missing;
  std::vector<std::string> faults;
  for (const ValueId input : model.feedInputs()) {
    const Value& value = model.value(input);
    const auto fed = feeds.find(value.name);
    if (fed == feeds.end()) {
      if (value.declared.kind != ValueKind::Optional) missing.push_back(value.name);
    } else if (fed->second.isTensor()) {
      if (std::string fault = misfitText(model, input, fed->second.tensor); !fault.empty())
        faults.push_back(std::move(fault));
    }
  }
  if (!missing.empty()) return "it has no values for " + listed(missing);
  return faults.empty() ? "" : faults.front();
}

}  // namespace

std::span<const std::string_view> imageExtensions() {
  static constexpr std::array<std::string_view, 11> extensions{"png", "jpg",  "jpeg", "bmp", "gif", "webp",
                                                               "tif", "tiff", "ppm",  "pgm", "pbm"};
  return extensions;
}

bool isImageFile(const std::string& path) {
  return std::ranges::count(imageExtensions(), lowerCaseExtension(path)) > 0;
}

std::vector<std::string> samplesIn(const std::string& folder) {
  std::vector<std::pair<std::string, std::string>> samples;
  std::vector<std::pair<std::string, std::string>> arrays;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    const std::filesystem::path& path = entry->path();
    const std::string name = path.filename();
    if (name.starts_with('.')) continue;
    const std::string extension = lowerCaseExtension(path);
    if (extension == "npz" || isImageFile(path) || isTestDataSet(path)) samples.emplace_back(countingKey(name), path);
    if (extension == "npy" && std::ssize(arrays) <= limits::samples) arrays.emplace_back(countingKey(name), path);
    // One past the limit is enough for Samples::open to refuse the folder.
    if (std::ssize(samples) > limits::samples) break;
  }
  if (samples.empty()) samples = std::move(arrays);
  std::ranges::sort(samples);
  std::vector<std::string> paths;
  for (auto& [key, path] : samples) paths.push_back(std::move(path));
  return paths;
}

Result<Samples> Samples::open(const std::vector<std::string>& paths, Reader reader) {
  if (!reader) reader = [](const Model& model, const std::string& path) { return readFeeds(model, path); };
  const auto shared = std::make_shared<const Reader>(std::move(reader));
  Samples samples;
  for (const std::string& given : paths) {
    std::error_code error;
    if (!std::filesystem::exists(given, error)) return fail("{} does not exist", given);
    const bool isSet = std::filesystem::is_directory(given, error) && !isTestDataSet(given);
    const std::vector<std::string> files = isSet ? samplesIn(given) : std::vector{given};
    if (files.empty()) return fail("{} holds no samples: no npz or npy file, test_data_set folder or image", given);
    if (std::ssize(samples.entries_) + std::ssize(files) > limits::samples)
      return fail("{} takes the set past the limit of {}", given, counted(limits::samples, "sample"));
    for (const std::string& file : files) {
      const std::filesystem::path path = file;
      samples.entries_.push_back({.name = path.has_filename() ? path.filename() : path.parent_path().filename(),
                                  .path = file,
                                  .read = [shared, file](const Model& model) { return (*shared)(model, file); }});
    }
  }
  return samples;
}

Samples Samples::of(std::vector<NamedData> feeds) {
  Samples samples;
  for (NamedData& data : feeds) {
    samples.entries_.push_back({.name = fmt::format("sample {}", samples.size() + 1),
                                .read = [data = std::move(data)](const Model&) -> Result<NamedData> { return data; }});
  }
  return samples;
}

Samples Samples::ofPlan(ModelPtr model, ShapesPtr symbolic, const FeedPlan& plan, size_t count) {
  Samples samples;
  const auto isMissing = [&](ValueId input) { return !plan.given.contains(model->value(input).name); };
  samples.areGenerated_ = plan.generateMissing && std::ranges::any_of(model->feedInputs(), isMissing);
  for (size_t index = 0; index < (samples.areGenerated_ ? count : 1); ++index) {
    FeedPlan seeded = plan;
    seeded.seed += index;
    samples.entries_.push_back(
        {.name = samples.areGenerated_ ? fmt::format("seed {}", seeded.seed) : "the feed",
         .read = [model, symbolic, seeded](const Model&) {
           return makeFeeds(*model, *symbolic, seeded).map([](Feeds feeds) { return std::move(feeds.data); });
         }});
  }
  return samples;
}

Result<NamedData> Samples::readUnchecked(const Model& model, size_t index) const {
  const Entry& entry = entries_[index];
  Result<NamedData> feeds = entry.read(model);
  if (feeds || feeds.error().message.find(entry.path) != std::string::npos) return feeds;
  return fail("{}: {}", entry.path, feeds.error().message);
}

Result<NamedData> Samples::read(const Model& model, size_t index) const {
  Result<NamedData> feeds = readUnchecked(model, index);
  if (!feeds) return feeds;
  return checkFits(model, *feeds, index).map([&] { return std::move(*feeds); });
}

Result<> Samples::checkFits(const Model& model, const NamedData& feeds, size_t index) const {
  const std::string misfit = sampleMisfit(model, feeds);
  if (misfit.empty()) return {};
  return fail("{} does not fit the model: {}", path(index).empty() ? name(index) : path(index), misfit);
}

Samples Samples::subset(const std::vector<size_t>& indices) const {
  Samples some;
  some.areGenerated_ = areGenerated_;
  for (const size_t index : indices) some.entries_.push_back(entries_[index]);
  return some;
}

Samples Samples::mapped(const std::function<Result<NamedData>(NamedData)>& change) const {
  Samples changed = *this;
  const auto shared = std::make_shared<const std::function<Result<NamedData>(NamedData)>>(change);
  for (Entry& entry : changed.entries_)
    entry.read = [shared, read = std::move(entry.read)](const Model& model) { return read(model).and_then(*shared); };
  return changed;
}

Samples Samples::spread(size_t count) const {
  if (count >= size()) return *this;
  std::vector<size_t> indices;
  for (size_t i = 0; i < count; ++i) indices.push_back(i * size() / count);
  return subset(indices);
}

}  // namespace onnxscope

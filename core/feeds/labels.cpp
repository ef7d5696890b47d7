#include <iomanip>
#include <sstream>

#include "core/base/letter_case.h"
#include "core/base/limits.h"
#include "core/base/numbers.h"
#include "core/base/text.h"
#include "core/feeds/json_text.h"
#include "core/feeds/settings.h"
#include "core/feeds/side_files.h"
#include "core/model/model.h"
#include "core/tensor/files/input_file.h"

namespace onnxscope {
namespace {

void addLabel(Labels& labels, int64_t index, std::string label) {
  labels[index] = std::move(label);
  if (std::ssize(labels) > limits::labels) refuse("it has more than the limit of {}", counted(limits::labels, "label"));
}

Labels labelsInJson(const Settings& json) {
  const Settings& list = json.contains("id2label") ? json["id2label"] : json;
  Labels labels;
  for (const auto& item : list.items()) {
    // Keras and torchvision's examples give a code and a name.
    const Settings& label = item.value().is_array() && !item.value().empty() ? item.value().back() : item.value();
    const auto index = numberFrom<int64_t>(item.key());
    if (index && label.is_string()) addLabel(labels, *index, label.get<std::string>());
  }
  return labels;
}

Labels labelsSplitAt(const std::string& text, char separator) {
  Labels labels;
  std::istringstream parts(text);
  for (std::string part; std::getline(parts, part, separator);) {
    part.erase(part.find_last_not_of(" \t\r\n") + 1);
    part.erase(0, part.find_first_not_of(" \t"));
    addLabel(labels, std::ssize(labels), std::move(part));
  }
  while (!labels.empty() && labels.rbegin()->second.empty()) labels.erase(std::prev(labels.end()));
  return labels;
}

// As Python prints a list of strings, or a dict of them by index: {0: 'person', 1: "baker's yeast"}.
std::optional<Labels> labelsInPython(const std::string& text) {
  std::istringstream stream(text);
  const auto peek = [&] { return static_cast<char>((stream >> std::ws).peek()); };
  const auto take = [&](char mark) { return peek() == mark && stream.ignore(); };
  const bool isDict = take('{');
  if (!isDict && !take('[')) return {};
  const char end = isDict ? '}' : ']';
  Labels labels;
  while (!take(end)) {
    int64_t index = std::ssize(labels);
    if (isDict && !(stream >> index && take(':'))) return {};
    const char quote = peek();
    std::string label;
    if (quote != '\'' && quote != '"') return {};
    stream >> std::quoted(label, quote);
    if (!take(',') && peek() != end) return {};
    addLabel(labels, index, std::move(label));
  }
  return (stream >> std::ws).eof() ? std::optional(std::move(labels)) : std::nullopt;
}

// A vocabulary may begin with "[PAD]", so a bracket alone does not tell.
bool beginsLikeListOrDict(const std::string& text) {
  char first = 0;
  char second = 0;
  std::istringstream(text) >> first >> second;
  const bool isQuote = second == '"' || second == '\'';
  return first == '[' ? isQuote : first == '{' && (isQuote || (second >= '0' && second <= '9'));
}

Labels labelsInText(const std::string& text, bool isNamedJson = false) {
  const Result<Settings> json = parseJson(text);
  if (json && json->is_structured()) return labelsInJson(*json);
  if (std::optional<Labels> labels = labelsInPython(text)) return std::move(*labels);
  // Its lines would pass for labels, and name the wrong classes.
  if (!json && (isNamedJson || beginsLikeListOrDict(text))) throw json.error();
  for (const char lineEnd : {'\n', '\r'}) {
    if (text.find(lineEnd) < text.find_last_not_of("\r\n")) return labelsSplitAt(text, lineEnd);
  }
  return labelsSplitAt(text, ',');
}

}  // namespace

Result<Labels> labelsOf(const Model& model) {
  return guarded([&] {
    Labels labels;
    readSettings(sideFile(model, "config.json"), [&](const Settings& settings) {
      if (settings.contains("id2label")) labels = labelsInJson(settings);
    });
    for (const auto& entry : model.header().metadata) {
      const std::string& key = entry.first;
      const bool isOfLabels =
          key == "names" || key == "labels" || key == "classes" || key == "class_names" || key == "id2label";
      if (labels.empty() && isOfLabels)
        labels = orThrow(inFile("The model's metadata " + key, guarded([&] { return labelsInText(entry.second); })));
    }
    for (const char* name : {"labels.txt", "classes.txt", "imagenet_classes.txt", "synset.txt"}) {
      if (const std::string path = sideFile(model, name); labels.empty() && !path.empty())
        labels = orThrow(readLabels(path));
    }
    return labels;
  });
}

Result<Labels> readLabels(const std::string& path) {
  Result<Labels> labels =
      inFile(path, guarded([&] { return labelsInText(sideFileText(path), lowerCase(path).ends_with(".json")); }));
  if (labels && labels->empty()) return fail("{} holds no labels. Write one on each line", path);
  return labels;
}

}  // namespace onnxscope
